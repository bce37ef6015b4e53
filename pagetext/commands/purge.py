"""`pagetext purge`: remove pages or hosts from a running server."""

from collections.abc import Sequence

from pagetext.commands.api import connect
from pagetext.commands.terminal import as_line
from pagetext_common.errors import SetupError


async def purge(urls: Sequence[str], hosts: Sequence[str], server: str) -> int:
    targets = [*(("url", url) for url in urls), *(("host", host) for host in hosts)]
    if not targets:
        raise SetupError("Name a URL, or a host with --host.")
    async with connect(server) as api:
        for kind, target in targets:
            print(as_line(f"{target}: {await api.purge(**{kind: target})} purged"))
    return 0
