"""`pagetext feed`: the address at which a reader subscribes to a feed's full text."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from lxml import etree

from pagetext.commands.api import Api, connect
from pagetext.commands.terminal import as_line
from pagetext_common.errors import SetupError
from pagetext_common.files import read_bytes
from pagetext_retriever.extract.feeds.repair import decoded, well_formed


async def feed(urls: Sequence[str], opml: Path | None, server: str, options: dict[str, object]) -> int:
    if bool(urls) == bool(opml):
        raise SetupError("Name either feeds, or a subscription list with --opml.")
    async with connect(server) as api:
        if opml:
            return await _rewrite(api, opml, options)
        addresses = await _addresses(api, urls, options)
    print(*filter(None, addresses), sep="\n")
    return int(None in addresses)


async def _rewrite(api: Api, path: Path, options: dict[str, object]) -> int:
    """Prints the list with each feed's address changed, and all else as it was."""
    if (source := well_formed(decoded(read_bytes(path)), {"opml"})) is None:
        raise SetupError(f"{path} is not OPML. Export the subscriptions from your reader, and name that file.")
    root = etree.fromstring(source, etree.XMLParser(recover=True))
    places = [
        (each, name) for each in root.iter() for name, url in each.items() if name.lower() == "xmlurl" and url.strip()
    ]
    if not places:
        raise SetupError(f"{path} lists no feed: no outline has an xmlUrl. Export it from your reader again.")
    addresses = await _addresses(api, [outline.get(name, "") for outline, name in places], options)
    for (outline, name), address in zip(places, addresses, strict=True):
        if address:
            outline.set(name, address)
    sys.stdout.buffer.write(etree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")
    return int(None in addresses)


async def _addresses(api: Api, urls: Sequence[str], options: dict[str, object]) -> list[str | None]:
    """One request is made for each set of options."""
    groups: defaultdict[frozenset[tuple[str, object]], dict[int, str]] = defaultdict(dict)
    for place, (url, own_options) in enumerate(map(_unwrapped, urls)):
        groups[frozenset((own_options | options).items())][place] = url
    addresses: list[str | None] = [None] * len(urls)
    for chosen, group in groups.items():
        for place, result in zip(group, await api.feed_addresses(list(group.values()), dict(chosen)), strict=True):
            if "path" in result:
                addresses[place] = api.address + result["path"] + _wait_of(urls[place])
            else:
                print(as_line(f"{result['url']}: {result['error']['message']}"), file=sys.stderr)
    return addresses


def _unwrapped(url: str) -> tuple[str, dict[str, object]]:
    """The feed's URL and options within a pagetext address, so that it can be signed for a new secret or server."""
    fields = _parameters(url)
    options: dict[str, object] = {name: fields[name] for name in ("follow", "items", "pictures") if name in fields}
    if fields.get("max", "").isdecimal():
        options["max"] = int(fields["max"])
    if fields.get("auto_tags", "").lower() in ("true", "1", "yes", "on"):
        options["auto_tags"] = True
    return fields.get("url", url), options


def _wait_of(url: str) -> str:
    """The addresses route does not take `wait`, which is not signed."""
    wait = _parameters(url).get("wait")
    return f"&{urlencode({'wait': wait})}" if wait else ""


def _parameters(url: str) -> dict[str, str]:
    """Empty, unless it is a pagetext address."""
    address, _, query = url.strip().partition("?")
    return dict(parse_qsl(query)) if address.endswith("/1.0/feeds") else {}
