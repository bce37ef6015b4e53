"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return parse


def _server_options() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False)
    options.add_argument("--port", type=_whole_number(1, 65535), default=8000, help="default: 8000")
    options.add_argument(
        "--data-dir",
        type=lambda text: Path(text).expanduser().absolute(),
        default=os.environ.get("XDG_DATA_HOME", "~/.local/share") + "/pagetext",
        help="where articles are kept (default: %(default)s)",
    )
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pagetext", description="The clean article behind each URL.")
    parser.add_argument("--version", action="version", version=f"pagetext {version('pagetext')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    server = [_server_options()]

    commands.add_parser("serve", parents=server, help="run the API in one process, with no system packages")

    cluster = commands.add_parser("cluster", parents=server, help="run nginx, memcached, frontends and retrievers")
    cluster.add_argument("--frontends", type=_whole_number(1, 64), default=1, metavar="N", help="default: 1")
    cluster.add_argument("--retrievers", type=_whole_number(1, 64), default=2, metavar="N", help="default: 2")

    get = commands.add_parser("get", help="print articles, with no server running")
    get.add_argument("urls", nargs="+", metavar="URL")
    return parser


def _run(args: argparse.Namespace) -> int:
    if args.command == "get":
        from pagetext.commands.get import get

        return get(args.urls)

    from pagetext.launch.site import Listen

    listen = Listen("127.0.0.1", args.port)
    if args.command == "serve":
        from pagetext.launch.serve import serve

        serve(listen, args.data_dir)
    else:
        from pagetext.launch.cluster import cluster

        cluster(listen, args.data_dir, args.frontends, args.retrievers)
    return 0


def main() -> None:
    args = _parser().parse_args()

    from pagetext_common.settings import SetupError

    try:
        sys.exit(_run(args))
    except SetupError as error:
        print(f"pagetext: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
