"""`pagetext get`: articles, with no server running."""

import asyncio
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import orjson

from pagetext.embedded.cache import CachedRetriever
from pagetext_common.errors import Failure
from pagetext_common.segments import as_plain
from pagetext_common.settings import load
from pagetext_frontend.batch import Articles
from pagetext_frontend.memory import InProcess
from pagetext_frontend.requests import Options
from pagetext_frontend.results import Found
from pagetext_frontend.ring import Ring
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings


async def _get(urls: list[str], folder: Path) -> int:
    failed = 0
    with closing(CachedRetriever(load(RetrieverSettings), folder)) as retriever:
        articles = Articles(load(FrontendSettings), Ring({"local": retriever}), InProcess(1 << 24, 60))
        outcomes = await articles.start(urls, Options.model_construct(formats=["markdown"], wait=86400)).complete()
    for url, outcome in zip(urls, outcomes, strict=True):
        if isinstance(outcome, Found):
            print(orjson.loads(as_plain([outcome.article]))["markdown"])
        elif isinstance(outcome, Failure):
            print(f"{url}: {outcome.code}: {outcome.message}", file=sys.stderr)
            failed = 1
    return failed


def get(urls: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return asyncio.run(_get(urls, Path(folder)))
