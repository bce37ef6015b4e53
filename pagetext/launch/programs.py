"""The programs that make up each tier, and how they are wired."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from pagetext.launch.data_dir import ANSWERS, FIRST_RETRIEVER, retired_folders, upgrade
from pagetext.launch.listening import Listen
from pagetext.launch.signing_secret import secret_file
from pagetext_common.errors import SetupError
from pagetext_common.exchange import PROTOCOL, TOKEN_USER
from pagetext_common.settings import MIB
from pagetext_frontend.api.requests import MOST_JSON_BYTES
from pagetext_frontend.settings import FrontendSettings
from pagetext_nginx import Lines, render
from pagetext_retriever.nginx_cache import LONGEST_SECONDS, share_of
from pagetext_retriever.settings import RetrieverSettings

_OLDEST_NGINX = (1, 19, 5)  # The first with the flag -e.


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    socket: str | None
    rank: int
    """Higher ranks are nearer the client, and stop first."""
    stop_signal: str = "TERM"
    ready_path: str | None = None
    scratch: str | None = None
    """A folder that is emptied before each start."""


def find(program: str) -> str:
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin:/usr/local/sbin")
    if not found:
        raise SetupError(
            f"{program} is not installed. Install the {program} package (on Debian or Ubuntu: apt-get install "
            f"{program}), or use `pagetext serve`, which needs no system packages."
        )
    return found


def find_nginx() -> str:
    nginx = find("nginx")
    banner = subprocess.run([nginx, "-v"], capture_output=True, text=True, check=False).stderr
    if (version := re.search(r"/(\d+)\.(\d+)\.(\d+)", banner)) and tuple(map(int, version.groups())) < _OLDEST_NGINX:
        raise SetupError(
            f"{nginx} is version {'.'.join(version.groups())}, and pagetext needs {'.'.join(map(str, _OLDEST_NGINX))} "
            "or later. Install a newer one, or use `pagetext serve`, which needs no system packages."
        )
    return nginx


@dataclass(frozen=True)
class Host:
    """Sockets and configuration live in `run_dir`: it is private, and short enough for a socket's path."""

    data_dir: Path
    run_dir: Path
    open_files: int

    @property
    def started(self) -> Path:
        """A marker file, created once every program is ready."""
        return self.run_dir / "started"

    def socket(self, name: str) -> str:
        return str(self.run_dir / f"{name}.sock")

    def frontends(self, names: list[str], ring: list[str], settings: FrontendSettings, listen: Listen) -> list[Program]:
        """`ring` names this host's own retrievers. With none, a frontend reads PAGETEXT_RETRIEVERS."""
        caches = {name: name.replace("frontend", "memcached") for name in names}
        programs = [self._gateway(names, listen)]
        # A secret of this host alone would not be shared with the frontends of other hosts.
        signing_file = secret_file(settings, self.data_dir) if ring else None
        last_good_clients = self.run_dir / "last-good-clients"
        last_good_clients.touch(0o600)
        for name, cache in caches.items():
            app = self._app(
                name,
                [*names, *ring],
                memcached=self.socket(cache),
                peers=[self.socket(peer) for peer in caches.values() if peer != cache],
                retrievers={member: self.socket(f"{member}-nginx") for member in ring},
                on_loopback=listen.on_loopback,
                signing_file=signing_file,
                last_good_clients=str(last_good_clients),
            )
            memcached = [find("memcached"), "-s", self.socket(cache), "-t", "1"]
            memcached += ["-m", str(settings.memory_cache_bytes // MIB), *(["-u", "root"] if os.geteuid() == 0 else [])]
            # Another host's retriever may start later.
            programs.append(Program(name, app, self.socket(name), 4, ready_path="/readyz" if ring else "/healthz"))
            programs.append(Program(cache, memcached, self.socket(cache), 3))
        return programs

    def retriever(
        self,
        name: str,
        settings: RetrieverSettings,
        ring: list[str],
        listen: Listen | None = None,
        token: str | None = None,
    ) -> list[Program]:
        cache, share = f"{name}-nginx", share_of(settings.cache_bytes)
        upgrade(self.data_dir, name, settings.cache_bytes - share, settings)
        server = render(
            "retriever",
            socket=self.socket(cache),
            port=Lines(self._listen(listen) + self._guard(token) if listen else ""),
            app=self.socket(name),
            pulse=self.socket(f"{name}-pulse"),
            protocol=PROTOCOL,
            folder=ANSWERS,
            cache_bytes=share,
            # A key takes 128 bytes, and an entry at least a 4 KB block.
            zone_kilobytes=max(share // 32 // 1024, 1024),
            longest_seconds=LONGEST_SECONDS,
        )
        home = self.data_dir / name
        nginx = self._nginx(cache, home, server)
        retired = list(map(str, retired_folders(self.data_dir, ring))) if name == FIRST_RETRIEVER else []
        wiring = {"folder": str(home), "pulse": self.socket(f"{name}-pulse"), "retired": retired}
        return [
            Program(cache, nginx, self.socket(cache), 2, "QUIT", "/healthz", scratch=str(home / ANSWERS)),
            Program(name, self._app(name, [name], **wiring, on_this_host=len(ring)), self.socket(name), 1),
        ]

    def _gateway(self, frontends: list[str], listen: Listen) -> Program:
        server = render(
            "gateway",
            port=self._listen(listen),
            frontends=Lines("".join(render("upstream", socket=self.socket(name)) for name in frontends)),
            max_json_bytes=MOST_JSON_BYTES,
            started=self.started,
        )
        return Program("gateway", self._nginx("gateway", self.run_dir, server), None, 5, "QUIT")

    def _listen(self, listen: Listen) -> Lines:
        if not listen.tls:
            return render("listen", address=str(listen))
        # With symlinks, the files may have any names, and a reload finds renewed ones.
        cert, key = self.run_dir / "cert.pem", self.run_dir / "key.pem"
        cert.symlink_to(listen.tls[0])
        key.symlink_to(listen.tls[1])
        return render("listen_tls", address=str(listen), cert=cert, key=key)

    def _guard(self, token: str | None) -> Lines:
        if not token:
            return render("no_token")
        # nginx then compares digests, so that its timing says nothing of the token.
        users = self.run_dir / "token"
        users.write_text(f"{TOKEN_USER}:{{SHA}}{base64.b64encode(hashlib.sha1(token.encode()).digest()).decode()}\n")
        return render("token", users=users)

    def _app(self, name: str, scraped: list[str], **wiring: object) -> list[str]:
        wiring["programs"] = {program: self.socket(f"{program}-metrics") for program in scraped}
        own = [self.socket(name), self.socket(f"{name}-metrics")]
        return [sys.executable, "-P", "-m", "pagetext.launch.app_process", name, *own, json.dumps(wiring)]

    def _nginx(self, name: str, home: Path, server: Lines) -> list[str]:
        home.mkdir(exist_ok=True)
        # Root's workers would otherwise become `nobody`, who cannot enter a private data dir.
        user = Lines("user root;" if os.geteuid() == 0 else "")
        conf = self.run_dir / f"{name}.conf"
        conf.write_text(
            render("main", user=user, run_prefix=self.run_dir / name, open_files=self.open_files, server=server)
        )
        return [find_nginx(), "-p", f"{home}/", "-c", str(conf), "-e", "stderr"]
