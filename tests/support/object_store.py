"""Real object stores: a prefix in a SeaweedFS on loopback, or a folder."""

import re
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from pagetext_common.urls import digest
from tests.support.server import until

WEED = shutil.which("weed") or shutil.which(Path(__file__).parents[2] / ".tools/seaweedfs/bin/weed")
BUCKET = "articles"
KEYS = {"AWS_ACCESS_KEY_ID": "AKIATESTSONLY4KEYID", "AWS_SECRET_ACCESS_KEY": "tests-only-9f3b7c-secret"}
PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
FLAGS = "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -s3 -s3.port.iceberg=0"
FLAGS += " -volume.max=20 -master.volumeSizeLimitMB=128"
# A bucket would otherwise start with seven.
ONE_VOLUME = {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}


def aws_variables(port):
    """With both keys and an endpoint, no client looks for a cloud's metadata service."""
    return KEYS | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}


class SeaweedFS:
    def __init__(self, folder):
        self.folder, self.process = Path(folder), None
        with ExitStack() as probes:
            self.ports = {
                name: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in PORTS
            }
        self.env = aws_variables(self.ports["s3.port"])
        self.filer = httpx.Client(base_url=f"http://127.0.0.1:{self.ports['filer.port']}/buckets/", trust_env=False)

    def start(self):
        """Also after `freeze` or `kill`, with the same objects and ports."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGCONT)
            return
        command = [WEED, "server", f"-dir={self.folder}", *FLAGS.split(), *(f"-{n}={p}" for n, p in self.ports.items())]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, env=KEYS | ONE_VOLUME, cwd=self.folder, stdout=log, stderr=log)
        until(self._is_ready, 90)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def kill(self):
        self.process.kill()
        self.process.wait()
        for port in self.ports.values():
            for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left.unlink()

    def close(self):
        if self.process:
            self.kill()
        self.filer.close()

    def _is_ready(self):
        """The first write makes the bucket. The second waits out the 15 s in which a new master holds up writes."""
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx.TransportError):
            self.filer.get(self.env["AWS_ENDPOINT_URL"])
            return all(self.filer.put(f"{BUCKET}/ready", content=bytes(4096)).is_success for _ in range(2))


class Bucket:
    def __init__(self, seaweedfs):
        self.seaweedfs, self.prefix = seaweedfs, f"{BUCKET}/{uuid.uuid4().hex[:8]}/pagetext"
        self.address = f"s3://{self.prefix}"
        self.options = {"object_store": self.address, "env": seaweedfs.env}

    def names(self, under=""):
        answer = self.seaweedfs.filer.get(
            f"{self.prefix}/{under}", params={"limit": 100_000}, headers={"Accept": "application/json"}
        )
        names = set()
        for entry in [] if answer.status_code == 404 else answer.json()["Entries"] or []:
            name = entry["FullPath"].removeprefix(f"/buckets/{self.prefix}/")
            is_folder = entry["Mode"] >> 31
            names |= self.names(f"{name}/") if is_folder else {name}
        return names

    def read(self, name):
        return self.seaweedfs.filer.get(f"{self.prefix}/{name}").raise_for_status().content

    def take_down(self):
        self.seaweedfs.freeze()

    def bring_back(self):
        self.seaweedfs.start()


class Folder:
    def __init__(self, path):
        path.mkdir()
        self.path, self.address = path, str(path)
        self._hosts, self._loop = [path / "pages/localhost", path / "pages/1"], path / "purges/loop"
        self.options = {"object_store": self.address, "env": aws_variables(port=9)}

    def names(self, under=""):
        """A file that is still being written has `#` in its name."""
        files = (path for path in (self.path / under).rglob("*") if path.is_file() and "#" not in path.name)
        return {str(path.relative_to(self.path)) for path in files}

    def read(self, name):
        return (self.path / name).read_bytes()

    def take_down(self):
        """No loopback page can be read or written, and the marks cannot be listed, even by root.

        The check at the start still passes, since a folder that fails it stops the start.
        """
        for folder in self._hosts:
            folder.mkdir(parents=True, exist_ok=True)
            folder.rename(self.path / f"{folder.name}.away")
            folder.touch()
        self._loop.parent.mkdir(exist_ok=True)
        self._loop.symlink_to(self._loop.parent)

    def bring_back(self):
        for folder in self._hosts:
            folder.unlink()
            (self.path / f"{folder.name}.away").rename(folder)
        self._loop.unlink()


def pages_in(objects):
    """The digests of the pages that have any object."""
    return set(re.findall(r"/([0-9a-f]{32})\.", " ".join(objects.names("pages/"))))


def objects_of(objects, url):
    return {name for name in objects.names("pages/") if f"/{digest(url)}." in name}


def until_written(server, objects, pages):
    """After a fault, a retriever may wait 30 s before it tries again."""

    def is_written():
        return len(pages_in(objects)) == pages and not server.metric("pagetext_object_store_waiting_rows")

    until(is_written, 60, 0.2)
