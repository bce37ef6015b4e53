"""The command line. Each command imports what it needs when it runs, so that --help is instant."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import fields
from importlib.metadata import version
from ipaddress import ip_address
from pathlib import Path

from pagetext.commands.terminal import as_text


def _whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.strip().isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return parse


def _address(text: str) -> str:
    try:
        return str(ip_address(text.strip().strip("[]").lower().replace("localhost", "127.0.0.1")))
    except ValueError:
        raise argparse.ArgumentTypeError("must be an IP address, such as 0.0.0.0 for every interface") from None


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _server_options() -> argparse.ArgumentParser:
    options, home = argparse.ArgumentParser(add_help=False), os.environ.get("XDG_DATA_HOME", "").strip()
    options.add_argument("--host", type=_address, default="127.0.0.1", help="the address to bind (default: 127.0.0.1)")
    options.add_argument("--port", type=_whole_number(1, 65535), help="default: 8000, or 8100 for a retriever")
    options.add_argument(
        "--data-dir",
        type=lambda text: Path(text).expanduser().absolute(),
        default=(home if home.startswith(("/", "~")) else "~/.local/share") + "/pagetext",
        help="where articles are kept (default: %(default)s)",
    )
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pagetext", description="The clean article behind each URL.")
    parser.add_argument("--version", action="version", version=f"pagetext {version('pagetext')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    public = argparse.ArgumentParser(add_help=False)
    public.add_argument("--open", action="store_true", help="serve beyond loopback with no clients file")
    server = [_server_options(), public]
    remote = argparse.ArgumentParser(add_help=False)
    remote.add_argument("--server", metavar="URL", help="ask this server, with the key in PAGETEXT_KEY")

    frontends, retrievers = argparse.ArgumentParser(add_help=False), argparse.ArgumentParser(add_help=False)
    frontends.add_argument("--frontends", type=_whole_number(1, 64), default=1, metavar="N", help="default: 1")
    retrievers.add_argument("--retrievers", type=_whole_number(1, 64), default=2, metavar="N", help="default: 2")

    roles = {
        "serve": (server, "run the API in one process, with no system packages"),
        "cluster": ([*server, frontends, retrievers], "run nginx, memcached, frontends and retrievers"),
        "frontend": ([*server, frontends], "run one host of frontends, for the retrievers in PAGETEXT_RETRIEVERS"),
        "retriever": (server[:1], "run one retriever and its cache, for frontends on other hosts"),
    }
    for role, (parents, summary) in roles.items():
        commands.add_parser(role, parents=parents, help=summary, description=summary).set_defaults(
            role=role, open=False
        )

    doctor = commands.add_parser("doctor", parents=roles["cluster"][0], help="say what is missing or misconfigured")
    default = "frontend if PAGETEXT_RETRIEVERS is set, else cluster"
    doctor.add_argument("role", nargs="?", type=str.lower, choices=list(roles), help=f"default: {default}")

    saved = argparse.ArgumentParser(add_help=False)
    saved.add_argument("--url", help="the address that a saved file came from, for its links and its site's rule")

    explain = commands.add_parser("explain", parents=[saved], help="show why a page gives the article that it does")
    explain.add_argument("source", metavar="URL_OR_FILE")
    explain.add_argument("--report", type=Path, default="explain.html", metavar="FILE", help="default: explain.html")

    many = argparse.ArgumentParser(add_help=False, parents=[remote, saved])
    many.add_argument("sources", nargs="*", metavar="URL_OR_FILE", help="with none, or -, standard input lists URLs")
    listed = "a list of URLs, one a line, or another reader's export: CSV, bookmarks, JSON or zip"
    many.add_argument("-i", "--input", action="append", default=[], metavar="FILE", help=listed)

    get = commands.add_parser("get", parents=[many], help="print or save articles; needs no server")
    formats = ("markdown", "text", "html", "json")
    get.add_argument("--format", type=str.lower, choices=formats, default="markdown", help="default: markdown")
    get.add_argument("--output-dir", type=_path, metavar="DIR", help="write a note for each article that has none")
    get.add_argument("--overwrite", action="store_true", help="with --output-dir: replace the notes that exist")
    get.add_argument(
        "--front-matter", action="store_true", help="put title, URL, authors, date and tags above Markdown"
    )
    pictures, no_pictures = get.add_mutually_exclusive_group(), "leave only each picture's alt text and caption"
    save = "with --output-dir: save each article's pictures too"
    pictures.add_argument("--pictures", action="store_const", const="stored", default="original", help=save)
    pictures.add_argument("--no-pictures", action="store_const", const="none", dest="pictures", help=no_pictures)
    get.add_argument("--revision", type=str.lower, help="that stored copy of one URL; any other word lists them")

    book = commands.add_parser("book", parents=[many], help="make an EPUB of articles and pictures; needs no server")
    book.add_argument("-o", "--output", type=_path, required=True, metavar="FILE", help="such as week.epub")
    book.add_argument("--title", default="", help="the book's title")
    book.add_argument(
        "--pictures", type=str.lower, choices=["stored", "none"], default="stored", help=f"with none, {no_pictures}"
    )
    book.add_argument("--no-pictures", action="store_const", const="none", dest="pictures", help="--pictures none")

    feed = commands.add_parser("feed", help="print the address of a feed's full text, for a feed reader")
    feed.add_argument("urls", nargs="*", metavar="URL", help="a feed, or a site that names one")
    feed.add_argument(
        "--opml", type=Path, metavar="FILE", help="print this subscription list with every address changed"
    )
    feed.add_argument("--max", type=_whole_number(1, 100), metavar="N", help="fill only the newest N entries")
    feed.add_argument(
        "--auto-tags", action="store_const", const=True, help="add each article's auto_tags as categories"
    )
    feed.add_argument(
        "--follow", type=str.lower, choices=["outbound"], help="read the page that each entry links out to"
    )
    feed.add_argument("--items", metavar="SELECTOR", help="for a page with no feed: a CSS selector for its links")
    feed.add_argument(
        "--pictures",
        type=str.lower,
        choices=["original", "stored", "none"],
        help=f"with stored, keep the pictures on the server; with none, {no_pictures}",
    )
    reached = "as the reader reaches it, with the key in PAGETEXT_KEY (default: %(default)s)"
    feed.add_argument("--server", metavar="URL", default="http://127.0.0.1:8000", help=reached)

    check = commands.add_parser("check", parents=[remote], help="fetch a list of sources afresh and check their text")
    check.add_argument("file", type=Path, metavar="SOURCES.toml")

    purge = commands.add_parser("purge", help="remove pages or hosts from a running server")
    purge.add_argument("urls", nargs="*", metavar="URL")
    purge.add_argument("--url", action="append", default=[], help="the same as URL")
    purge.add_argument("--host", action="append", default=[], help="every page of this host and its subdomains")
    where = "with an operator's key in PAGETEXT_KEY (default: %(default)s)"
    purge.add_argument("--server", metavar="URL", default="http://127.0.0.1:8000", help=where)
    return parser


def _run(args: argparse.Namespace) -> int:
    import asyncio

    if args.command == "get":
        from pagetext.commands.get import Options, get
        from pagetext.commands.inputs import check_url_option, gather

        check_url_option(inputs := gather(args.sources, args.input), args.url)
        return asyncio.run(get(inputs, Options(**{each.name: getattr(args, each.name) for each in fields(Options)})))
    if args.command == "book":
        from pagetext.commands.book import book
        from pagetext.commands.inputs import check_url_option, gather

        check_url_option(inputs := gather(args.sources, args.input), args.url)
        return book(inputs, args.output, args.title, args.server, args.url, args.pictures != "none")
    if args.command == "feed":
        from pagetext.commands.feed import feed

        options = {"max": args.max, "auto_tags": args.auto_tags, "follow": args.follow, "items": args.items}
        options["pictures"] = args.pictures
        given = {name: value for name, value in options.items() if value is not None}
        return asyncio.run(feed(args.urls, args.opml, args.server, given))
    if args.command == "explain":
        from pagetext.commands.explain import explain
        from pagetext.commands.inputs import check_url_option, url_or_file

        check_url_option([source := url_or_file(args.source)], args.url)
        return asyncio.run(explain(source, args.url, args.report))
    if args.command == "check":
        from pagetext.commands.check import check

        return asyncio.run(check(args.file, args.server))
    if args.command == "purge":
        from pagetext.commands.purge import purge

        return asyncio.run(purge([*args.urls, *args.url], args.host, args.server))
    if args.command == "doctor":
        from pagetext.commands.doctor import doctor

        return doctor(args)

    from pagetext.launch.start import start

    start(args)
    return 0


def main() -> None:
    args = _parser().parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]

    from pagetext_common.errors import SetupError

    try:
        sys.exit(_run(args))
    except SetupError as error:
        print(as_text(f"pagetext: {error}"), file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more at exit.
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
