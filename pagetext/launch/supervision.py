"""Runs programs under supervisor, in the foreground, and leaves nothing behind."""

import fcntl
import json
import logging
import os
import re
import secrets
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from pagetext.launch.exec_child import ADOPT_ORPHANS, PARENT_DEATH_SIGNAL, prctl
from pagetext.launch.gunicorn_worker import GRACEFUL_SECONDS
from pagetext.launch.health import is_ready, kill_when_frozen
from pagetext.launch.listening import Listen, claim, raise_open_files
from pagetext.launch.log_collector import collected
from pagetext.launch.programs import Host, Program
from pagetext.launch.roles import Plan
from pagetext_common.errors import SetupError

log = logging.getLogger(__name__)

_START_SECONDS = 60
_ORPHANS_EVERY = 1
# The Python that runs everything is named in the environment, where any path is safe.
_PYTHON = "SUPERVISED_PYTHON"

# By default glibc returns a response's buffers to the kernel each time, which costs more than filling them.
_KEEP_FREED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(16 << 20), "MALLOC_MMAP_THRESHOLD_": str(4 << 20)}

_HEAD = """\
; Written at every start. Use it as: supervisorctl -c supervisord.conf status
[supervisord]
nodaemon = true
logfile = /dev/null
logfile_maxbytes = 0
loglevel = warn
pidfile = {run}/supervisord.pid
childlogdir = {run}
{user}
[unix_http_server]
file = {run}/supervisor.sock
username = pagetext
password = {password}

[supervisorctl]
serverurl = unix://{run}/supervisor.sock
username = pagetext
password = {password}

[rpcinterface:supervisor]
supervisor.rpcinterface_factory = supervisor.rpcinterface:make_main_rpcinterface
"""

_PROGRAM = """
[program:{program.name}]
command = %(ENV_{python})s -P -m pagetext.launch.exec_child {run}/{program.name}.json
priority = {program.rank}
autorestart = true
startsecs = 0
stopsignal = {program.stop_signal}
stopwaitsecs = {stop_seconds}
killasgroup = true
redirect_stderr = true
stdout_logfile = NONE
"""


def supervise(listen: Listen, data_dir: Path, plan: Plan) -> None:
    with private_dir() as run_dir, ExitStack() as collectors:
        claim(listen, data_dir)
        host = Host(data_dir, Path(run_dir), raise_open_files())
        programs = plan(host)
        prctl(ADOPT_ORPHANS, 1)
        names = ["supervisor", *(program.name for program in programs)]
        pipes = [collectors.enter_context(collected(name, host.run_dir / f"{name}.log")) for name in names]
        supervisord = _start(_write_conf(host, programs), pipes[0])
        try:
            _attend(supervisord, host, programs, listen.url)
        finally:
            _stop(supervisord, host.run_dir / f"{max(programs, key=lambda program: program.rank).name}.pid")


@contextmanager
def private_dir() -> Iterator[str]:
    """A socket's path holds about 100 bytes, and this one is also written into configuration."""
    usual = tempfile.gettempdir()
    plain = re.fullmatch(r"[\w./-]{1,50}", usual, re.ASCII)
    with tempfile.TemporaryDirectory(prefix="pagetext-", dir=usual if plain else "/tmp") as folder:
        lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_SH)  # systemd-tmpfiles deletes old files in /tmp, but skips a locked folder.
            yield folder
        finally:
            os.close(lock)


def _write_conf(host: Host, programs: Iterable[Program]) -> Path:
    user = "user = root\n" if os.geteuid() == 0 else ""
    text = _HEAD.format(run=host.run_dir, user=user, password=secrets.token_hex())
    for program in programs:
        (host.run_dir / f"{program.name}.json").write_text(json.dumps(asdict(program)))
        text += _PROGRAM.format(program=program, python=_PYTHON, run=host.run_dir, stop_seconds=GRACEFUL_SECONDS + 10)
    conf = host.data_dir / "supervisord.conf"
    try:
        conf.write_text(text)
    except OSError as error:
        raise SetupError(f"{conf} cannot be written: {error.strerror}.") from None
    return conf


def _start(conf: Path, output: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "supervisor.supervisord", "-c", str(conf)],
        env={**_KEEP_FREED_MEMORY, **os.environ, _PYTHON: shlex.quote(sys.executable)},
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        preexec_fn=lambda: prctl(PARENT_DEATH_SIGNAL, signal.SIGTERM),  # noqa: PLW1509 (the collectors hold no lock yet)
    )


def _attend(supervisord: subprocess.Popen[bytes], host: Host, programs: list[Program], url: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    silent, next_search = programs, 0.0
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: signals.append(received))
    while supervisord.poll() is None and not signals:
        if silent and not (silent := [program for program in silent if not is_ready(program)]):
            host.started.touch()
            log.info("listening on %s", url)
            for frontend in (program for program in programs if program.name.startswith("frontend")):
                threading.Thread(target=kill_when_frozen, args=(frontend,), daemon=True).start()
        if silent and time.monotonic() > deadline:
            raise SetupError(f"{', '.join(p.name for p in silent)} did not start. The lines above say why.")
        if time.monotonic() > next_search:  # Looking for orphans is slow: it reads every process of the machine.
            _reap_orphans(supervisord.pid)
            next_search = time.monotonic() + _ORPHANS_EVERY
        time.sleep(0.1)
    if supervisord.returncode and not signals:
        raise SetupError("supervisor stopped. The lines above say why.")


def _stop(supervisord: subprocess.Popen[bytes], front_pid_file: Path) -> None:
    """The front nginx finishes the requests in flight. The rest can then stop together, not one by one."""
    supervisord.terminate()
    while supervisord.poll() is None and front_pid_file.exists():
        time.sleep(0.05)
    with suppress(psutil.Error):
        for program in psutil.Process().children(recursive=True):
            if program.ppid() == supervisord.pid:
                program.terminate()
    supervisord.wait()
    while _reap_orphans(supervisord.pid):
        pass


def _reap_orphans(supervisord: int) -> bool:
    """Kills the orphaned workers of a killed nginx or gunicorn, which would keep its port and their memory."""
    orphans = [child for child in psutil.Process().children() if child.pid != supervisord]
    for orphan in orphans:
        with suppress(psutil.Error):
            orphan.kill()
            orphan.wait(1)
    return bool(orphans)
