"""A real pagetext, started the way an operator starts it."""

import json
import os
import signal
import ssl
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.origin import free_port

PAGETEXT = str(Path(sys.executable).with_name("pagetext"))
CLIENTS = Path(__file__).with_name("clients.toml")
LOOPBACK = {"fetch_allow_networks": "127.0.0.0/8", "callback_networks": "127.0.0.1"}


def until(condition, seconds=30, step=0.1):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(step)
    return value


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PAGETEXT_")}
    return inherited | {f"PAGETEXT_{name.upper()}": str(value) for name, value in settings.items()}


def run(*arguments, stdin=None, env=None, **settings):
    command = [PAGETEXT, *map(str, arguments)]
    env = environment(**settings) | (env or {})
    return subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, timeout=90, check=False)


def certify(authority, host, folder, **terms):
    """The settings for a certificate, in files whose names would break a careless configuration."""
    issued, cert, key = (
        authority.issue_cert(host, **terms),
        Path(folder) / "a $cert; x.pem",
        Path(folder) / 'a "key".pem',
    )
    issued.cert_chain_pems[0].write_to_path(cert)
    issued.private_key_pem.write_to_path(key)
    return {"tls_cert_file": cert, "tls_key_file": key}


class Server:
    def __init__(
        self,
        mode,
        folder,
        *,
        frontends=1,
        retrievers=1,
        command=(PAGETEXT,),
        flags=(),
        env=None,
        host="127.0.0.1",
        authority=None,
        **settings,
    ):
        """With an `authority`, the port speaks TLS under a certificate from it."""
        self.mode, self.port = mode, free_port()
        self.trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if authority:
            authority.configure_trust(self.trust)
            settings = certify(authority, host, folder) | settings
        self.data_dir, self.log = Path(folder) / "data dir; $x %s", Path(folder) / "log"
        self.url = f"http{'s' if authority else ''}://{host}:{self.port}"
        self.env = environment(**LOOPBACK | settings) | (env or {})
        self.command = [
            *command,
            mode,
            "--host",
            host,
            "--port",
            str(self.port),
            "--data-dir",
            str(self.data_dir),
            *flags,
        ]
        if mode == "cluster":
            self.command += ["--frontends", str(frontends), "--retrievers", str(retrievers)]
        elif mode == "frontend":
            self.env["PAGETEXT_RETRIEVERS"] = ",".join(f"{name}={host.url}" for name, host in retrievers.items())
        self.http = httpx.Client(
            base_url=self.url,
            timeout=90,
            trust_env=False,
            verify=self.trust,
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        self.http.close()

    def start(self):
        self.spawn()
        until(self.is_ready, 60)
        return self

    def spawn(self):
        with self.log.open("ab") as log:
            self.process = psutil.Popen(self.command, env=self.env, stdout=log, stderr=log, cwd=self.log.parent)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code == 200

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def stop(self, number=signal.SIGTERM):
        """Fails if any process outlives the server."""
        family = self.family()
        self.process.send_signal(number)
        self.process.wait(80)
        until(lambda: not any(map(alive, family)), 5)

    def kill(self):
        if self.process and self.process.poll() is None:
            family = self._suspended_family()
            run_dirs = {Path(a).parent for p in family if alive(p) for a in _arguments(p) if "/pagetext-" in a}
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
            self.process.wait()
            until(lambda: not any(map(alive, family)), step=0.01)
            for folder in run_dirs:
                if folder.name.startswith("pagetext-") and (folder / "supervisord.pid").exists():
                    subprocess.run(["rm", "-rf", folder], check=True)

    def _suspended_family(self):
        """A process that still ran could start another after the list was made, and that one would survive."""
        family = set()
        while running := set(self.family()) - family:
            for process in running:
                with suppress(psutil.Error):
                    process.suspend()
            family |= running
        return family

    def batch(self, urls, wait=40, **options):
        """The wait is long, since extractors run at low priority and other tests keep the machine busy."""
        answer = self.http.post("/1.0/articles", json={"urls": urls, "wait": wait, **options})
        assert answer.status_code == 200, answer.text
        return answer.json()["results"]

    def batches(self, urls, wait=60):
        """Any number of URLs, a hundred at a time."""
        return [
            result for start in range(0, len(urls), 100) for result in self.batch(urls[start : start + 100], wait=wait)
        ]

    def one(self, url, **options):
        return self.batch([url], **options)[0]

    def get_from(self, address, path, **request):
        """As a caller at another loopback address."""
        transport = httpx.HTTPTransport(local_address=address, verify=self.trust)  # The default is slow to load.
        with httpx.Client(transport=transport, timeout=90) as http:
            return http.get(self.url + path, **request)

    def jobs(self):
        return [job for retriever in self.http.get("/1.0/queue").json()["retrievers"] for job in retriever["jobs"]]

    def logged(self, message=None):
        """Fails unless every whole line is JSON."""
        lines = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line for line in lines if message in (None, line["message"])]

    def metric(self, name, **labels):
        """The sum over the samples that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").raise_for_status().text)
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def pid(self, program):
        return int(self.supervisorctl("pid", program))

    def supervisorctl(self, *arguments):
        command = [sys.executable, "-m", "supervisor.supervisorctl", "-c", self.data_dir / "supervisord.conf"]
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False).stdout.strip()


def _arguments(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []


def alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def key(secret):
    return {"Authorization": f"Bearer {secret}"}


def code(result):
    return result["error"]["code"] if result["status"] == "error" else result["status"]
