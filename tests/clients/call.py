"""Makes calls with the installed Python SDK. Each line in is a call, and each line out is [its number, a value].

With the argument `asyncio`, AsyncClient makes them.
"""

import asyncio
import dataclasses
import json
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pagetext_client


@contextmanager
def awaited(url, key):
    """An AsyncClient, behind calls that wait for it."""
    client = pagetext_client.AsyncClient(url, key)

    def stream(*arguments, **options):
        results = client.stream(*arguments, **options)
        while result := loop.run_until_complete(anext(results, None)):
            yield result

    def waiting(name):
        return lambda *arguments, **options: loop.run_until_complete(getattr(client, name)(*arguments, **options))

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        try:
            yield SimpleNamespace(**{name: waiting(name) for name in dir(client)} | {"stream": stream})
        finally:
            runner.run(client.close())


def values(url, key, call, urls, options):
    if call == "verify":
        body, headers, secret = urls
        yield dataclasses.asdict(pagetext_client.verify_callback(body.encode() if options else body, headers, secret))
        return
    with (awaited if "asyncio" in sys.argv else pagetext_client.Client)(url, key) as client:
        if call == "snapshot":
            found = client.snapshot(*urls)
            yield found and [found.content_type.replace(" ", ""), found.body.decode()]
        elif call == "book":
            yield client.book(urls, **options).hex()
        elif call == "revisions":
            yield list(map(dataclasses.asdict, client.revisions(*urls)))
        elif call in ("extraction", "revision"):
            yield dataclasses.asdict(getattr(client, call)(*urls, **options))
        else:
            yield from map(dataclasses.asdict, getattr(client, call)(urls, **options))


for number, *asked in map(json.loads, sys.stdin):
    try:
        for value in values(*asked):
            print(json.dumps([number, value]), flush=True)
    except pagetext_client.PagetextError as error:
        print(json.dumps([number, {"raised": error.code, "status": error.status}]))
    print(json.dumps([number]), flush=True)
