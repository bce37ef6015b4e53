"""Makes calls with the installed Python SDK. Each line in is a call, and each line out is [its number, a value]."""

import dataclasses
import json
import sys

import pagetext_client


def values(url, key, call, urls, options):
    if call == "verify":
        body, headers, secret = urls
        yield dataclasses.asdict(pagetext_client.verify_callback(body.encode() if options else body, headers, secret))
        return
    with pagetext_client.Client(url, key) as client:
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
