"""The version of an extraction: a digest of all that shapes an article, so that nobody has to raise a number."""

import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path

from pagetext_common import article
from pagetext_common.urls import digest
from pagetext_retriever.site_rules import Rule, SiteRules

_HERE = Path(__file__).parent
_FILES = (_HERE / "model" / "document.py", _HERE / "workers" / "task.py", Path(article.__file__))
_LIBRARIES = (
    "feedparser",
    "htmldate",
    "lxml",
    "markdown-it-py",
    "nh3",
    "pdfminer.six",
    "py3langid",
    "selectolax",
    "trafilatura",
    "w3lib",
)


@cache
def code_digest() -> str:
    """Of the extraction code, its data and models, and the libraries that it calls."""
    files = sorted(path for path in (_HERE / "extract").rglob("*.*") if "__pycache__" not in path.parts)
    summary = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in (*_FILES, *files):
        summary.update(path.read_bytes())
    return summary.hexdigest()


class Versions:
    def __init__(self, rules: SiteRules) -> None:
        self._rules, self._code = rules, code_digest()
        self._of = lru_cache(maxsize=4096)(self._work_out)

    def of(self, hosts: Iterable[str]) -> str:
        """A site's rule counts only for the articles that came from that site."""
        return self._of(frozenset(hosts))

    def _work_out(self, hosts: frozenset[str]) -> str:
        rules = {repr(rule) for host in hosts if (rule := self._rules.for_host(host)) != Rule()}
        return digest("".join([self._code, *sorted(rules)]))[:16]
