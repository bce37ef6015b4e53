"""The types that users of both clients get. mypy checks this file, and nothing runs it.

Strict mypy fails on an ignore that is not needed, so each one here proves that a mistake is caught.
"""

from collections.abc import AsyncGenerator, Generator
from typing import assert_type

from pagetext_client import AsyncClient, Client, Result, Revision, Snapshot


def blocking() -> None:
    with Client() as client:
        assert_type(client.articles(["a"], formats=["text"], wait=1), list[Result])
        assert_type(client.stream(urls=["a"]), Generator[Result, None, None])
        assert_type(client.book(["a"], title="a"), bytes)
        assert_type(client.extraction("a", b""), Result)
        assert_type(client.revisions("a"), list[Revision])
        assert_type(client.revision("a", "b"), Result)
        assert_type(client.snapshot("a"), Snapshot | None)
        client.articles(["a"], formats=["pdf"])  # type: ignore[list-item]
        client.stream(["a"], title="a")  # type: ignore[call-arg]


async def awaited() -> None:
    async with AsyncClient() as client:
        assert_type(await client.articles(["a"], formats=["text"], wait=1), list[Result])
        assert_type(client.stream(urls=["a"]), AsyncGenerator[Result, None])
        assert_type(await client.book(["a"], title="a"), bytes)
        assert_type(await client.extraction("a", b""), Result)
        assert_type(await client.revisions("a"), list[Revision])
        assert_type(await client.revision("a", "b"), Result)
        assert_type(await client.snapshot("a"), Snapshot | None)
        await client.book(["a"], pictures="original")  # type: ignore[arg-type]
        client.stream(["a"], title="a")  # type: ignore[call-arg]
        client.articles(["a"])  # type: ignore[unused-coroutine]
