"""The programs that make up each tier, and how they are wired."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from pagetext.launch.site import Listen
from pagetext_common.exchange import KEEP_SECONDS
from pagetext_common.settings import MIB, SetupError
from pagetext_frontend.requests import MOST_JSON_BYTES
from pagetext_frontend.settings import FrontendSettings
from pagetext_nginx import Lines, render
from pagetext_retriever.settings import RetrieverSettings


@dataclass(frozen=True)
class Program:
    name: str
    command: list[str]
    socket: str | None
    rank: int
    """Higher ranks are nearer the client, and stop first."""
    stop_signal: str = "TERM"
    ready_path: str | None = None


def find(program: str) -> str:
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin:/usr/local/sbin")
    if not found:
        raise SetupError(
            f"{program} is not installed. Install the {program} package (on Debian or Ubuntu: apt-get install "
            f"{program}), or use `pagetext serve`, which needs no system packages."
        )
    return found


@dataclass(frozen=True)
class Host:
    """Sockets and configuration live in `run_dir`: it is private, and short enough for a socket's path."""

    data_dir: Path
    run_dir: Path
    open_files: int

    @property
    def started(self) -> Path:
        """Exists once every program has answered."""
        return self.run_dir / "started"

    def socket(self, name: str) -> str:
        return str(self.run_dir / f"{name}.sock")

    def gateway(self, listen: Listen, frontends: int) -> Program:
        upstreams = (render("upstream", socket=self.socket(f"frontend-{n}")) for n in range(1, frontends + 1))
        server = render(
            "gateway",
            listen=str(listen),
            frontends=Lines("".join(upstreams)),
            max_json_bytes=MOST_JSON_BYTES,
            started=self.started,
        )
        return Program("gateway", self._nginx("gateway", self.run_dir, server), None, 5, "QUIT")

    def frontend(
        self, number: int, of: int, settings: FrontendSettings, retrievers: dict[str, str], listen: Listen
    ) -> list[Program]:
        name, cache = f"frontend-{number}", f"memcached-{number}"
        peers = [self.socket(f"memcached-{n}") for n in range(1, of + 1) if n != number]
        app = self._tier(
            name, memcached=self.socket(cache), peers=peers, retrievers=retrievers, on_loopback=listen.on_loopback
        )
        memcached = [
            find("memcached"),
            "-s",
            self.socket(cache),
            "-m",
            str(settings.memory_cache_bytes // MIB),
            "-t",
            "1",
        ]
        return [
            Program(name, app, self.socket(name), 4, ready_path="/readyz"),
            Program(cache, memcached + (["-u", "root"] if os.geteuid() == 0 else []), self.socket(cache), 3),
        ]

    def retriever(self, number: int, settings: RetrieverSettings) -> list[Program]:
        name, cache = f"retriever-{number}", f"retriever-{number}-nginx"
        server = render(
            "retriever",
            listen=f"unix:{self.socket(cache)}",
            app=self.socket(name),
            cache_bytes=int(settings.cache_bytes),
            # A key takes 128 bytes, and an entry at least a 4 KB block.
            zone_kilobytes=min(max(settings.cache_bytes // 32 // 1024, 1024), 1024 * 1024),
            keep_seconds=KEEP_SECONDS,
        )
        nginx = self._nginx(cache, self.data_dir / name, server)
        return [
            Program(cache, nginx, self.socket(cache), 2, "QUIT", "/healthz"),
            Program(name, self._tier(name, cache=self.socket(cache)), self.socket(name), 1),
        ]

    def _tier(self, name: str, **wiring: object) -> list[str]:
        return [sys.executable, "-P", "-m", "pagetext.launch.tier", name, self.socket(name), json.dumps(wiring)]

    def _nginx(self, name: str, home: Path, server: Lines) -> list[str]:
        home.mkdir(exist_ok=True)
        # Root's workers would otherwise become `nobody`, who cannot enter a private data dir.
        user = Lines("user root;" if os.geteuid() == 0 else "")
        conf = self.run_dir / f"{name}.conf"
        conf.write_text(
            render("main", user=user, run_prefix=self.run_dir / name, open_files=self.open_files, server=server)
        )
        return [find("nginx"), "-p", f"{home}/", "-c", str(conf), "-e", "stderr"]
