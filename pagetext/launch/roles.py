"""What one host runs under supervisor: frontends, a retriever, or a cluster of both.

Each role checks its settings, and gives the plan of its programs.
"""

from collections.abc import Callable

from pagetext.launch.data_dir import FIRST_RETRIEVER
from pagetext.launch.listening import Listen, admit_clients, refuse_other_hosts
from pagetext.launch.programs import Host, Program
from pagetext.launch.resizing import resize
from pagetext.launch.settings import HostSettings
from pagetext_common.errors import SetupError
from pagetext_common.settings import load
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings

Plan = Callable[[Host], list[Program]]


def cluster(listen: Listen, wiring: HostSettings, frontends: int, retrievers: int) -> Plan:
    front, back = load(FrontendSettings), load(RetrieverSettings)
    admit_clients(listen, front.clients_file)
    refuse_other_hosts(wiring)
    names, ring = _numbered("frontend", frontends), _numbered("retriever", retrievers)

    def plan(host: Host) -> list[Program]:
        programs = host.frontends(names, ring, front, listen)
        resize(host.data_dir, ring, back)
        return programs + [program for name in ring for program in host.retriever(name, back, ring)]

    return plan


def frontend(listen: Listen, wiring: HostSettings, frontends: int) -> Plan:
    settings = load(FrontendSettings)
    admit_clients(listen, settings.clients_file)
    if not wiring.retrievers:
        raise SetupError("Name the retrievers, as in PAGETEXT_RETRIEVERS=r1=https://10.0.0.5:8100,r2=https://…")
    if any(url.startswith("https:") for url in wiring.retrievers.values()):
        _require("An https retriever", TIER_CA_FILE=wiring.tier_ca_file, TIER_TOKEN=wiring.token)
    return lambda host: host.frontends(_numbered("frontend", frontends), [], settings, listen)


def retriever(listen: Listen, wiring: HostSettings) -> Plan:
    settings = load(RetrieverSettings)
    if not listen.on_loopback:
        needed = {"TLS_CERT_FILE": wiring.tls_cert_file, "TLS_KEY_FILE": wiring.tls_key_file}
        _require(f"A retriever that listens on {listen}", **needed, TIER_TOKEN=wiring.token)
    return lambda host: host.retriever(FIRST_RETRIEVER, settings, [FIRST_RETRIEVER], listen, wiring.token)


def _numbered(kind: str, count: int) -> list[str]:
    return [f"{kind}-{number}" for number in range(1, count + 1)]


def _require(who: str, **settings: object) -> None:
    if missing := [f"PAGETEXT_{name}" for name, value in settings.items() if not value]:
        raise SetupError(f"{who} needs TLS and a token. Set {' and '.join(missing)}.")
