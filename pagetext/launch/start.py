"""From the command line to a running server."""

import logging
from argparse import Namespace

from pagetext.launch import roles
from pagetext.launch.listening import Listen
from pagetext.launch.settings import HostSettings, unknown_variables
from pagetext_common import logs
from pagetext_common.settings import load
from pagetext_retriever.objects.check import check_object_store
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)


def start(args: Namespace) -> None:
    logs.configure(args.role)
    for complaint in unknown_variables():
        log.warning(complaint)
    wiring = load(HostSettings)
    listen = listen_of(args, wiring)
    if args.role != "frontend":
        _check_object_store()
    if args.role == "serve":
        from pagetext.launch.serve import serve

        serve(listen, wiring, args.data_dir)
    else:
        from pagetext.launch.supervision import supervise

        supervise(listen, args.data_dir, plan_of(args, listen, wiring))


def _check_object_store() -> None:
    if (address := load(RetrieverSettings).object_store) and (problem := check_object_store(address)):
        log.warning("%s Meanwhile purges fail, and new pages may be on this machine alone.", problem)


def listen_of(args: Namespace, wiring: HostSettings) -> Listen:
    tls = (wiring.tls_cert_file, wiring.tls_key_file) if wiring.tls_cert_file and wiring.tls_key_file else None
    return Listen(args.host, args.port or (8100 if args.role == "retriever" else 8000), args.open, tls)


def plan_of(args: Namespace, listen: Listen, wiring: HostSettings) -> roles.Plan:
    if args.role == "retriever":
        return roles.retriever(listen, wiring)
    if args.role == "frontend":
        return roles.frontend(listen, wiring, args.frontends)
    return roles.cluster(listen, wiring, args.frontends, args.retrievers)
