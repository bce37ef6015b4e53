"""Cluster mode: every tier on this machine."""

from pathlib import Path

from pagetext.launch.programs import Host, Program
from pagetext.launch.site import Listen, admit_clients
from pagetext.launch.supervision import supervise
from pagetext_common.settings import load
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings


def cluster(listen: Listen, data_dir: Path, frontends: int, retrievers: int) -> None:
    frontend, retriever = load(FrontendSettings), load(RetrieverSettings)
    admit_clients(listen, frontend.clients_file)

    def plan(host: Host) -> list[Program]:
        ring = {f"retriever-{n}": host.socket(f"retriever-{n}-nginx") for n in range(1, retrievers + 1)}
        programs = [host.gateway(listen, frontends)]
        for number in range(1, frontends + 1):
            programs += host.frontend(number, frontends, frontend, ring, listen)
        for number in range(1, retrievers + 1):
            programs += host.retriever(number, retriever)
        return programs

    supervise(listen, data_dir, plan, f"http://{listen}")
