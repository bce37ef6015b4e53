"""The version of an extraction: a digest of all that shapes a kind's output, so that nobody has to raise a number."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from pagetext_common.urls import digest
from pagetext_retriever.model.kinds import KINDS, Kind
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.site_rules import Rule, SiteRules

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.+)|import ([\w.]+))", re.MULTILINE)
_OWN = ("pagetext_common", "pagetext_retriever")
# Extraction imports these, but no stored copy depends on them.
_PLUMBING = {
    "pagetext_common.errors",
    "pagetext_common.spool",
    "pagetext_retriever.model.kinds",
    "pagetext_retriever.model.reader_settings",
    "pagetext_retriever.extract.trace",
    "pagetext_retriever.extract.feeds.no_feed",
}
_DISTRIBUTIONS = {"markdown_it": "markdown-it-py", "pdfminer": "pdfminer.six", "yaml": "pyyaml"}
_library_version = cache(version)


def sources_of(kind: Kind) -> tuple[set[Path], set[str]]:
    """The files and libraries that shape its output, found by following the imports of its reader."""
    todo = [f"pagetext_retriever.extract.{kind.reader}"]
    todo += ["pagetext_retriever.extract.finish.article"] if kind.is_article else []
    seen, files, libraries = set(_PLUMBING), set[Path](), set[str]()
    while todo:
        package = (module := todo.pop()).partition(".")[0]
        if package not in _OWN and package not in sys.stdlib_module_names:
            libraries.add(_DISTRIBUTIONS.get(package, package))
        elif package in _OWN and module not in seen:
            seen.add(module)
            own_files, imports = _scan(module)
            files |= own_files
            todo += imports
    return files, libraries


@cache
def _scan(module: str) -> tuple[set[Path], list[str]]:
    """Its file with the data files that it names, and its imports. Kinds share most modules."""
    if not (file := _file_of(module)):
        return set(), []
    source = file.read_text("utf-8")
    return {file, *(data for data in _data_files(file.parent) if data.name in source)}, list(_imports(source))


def _file_of(module: str) -> Path | None:
    """Without importing it, since that would load its libraries into the serving process."""
    package, *rest = module.split(".")
    path = Path(import_module(package).__path__[0], *rest)
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


@cache
def _data_files(folder: Path) -> list[Path]:
    return [file for file in folder.glob("*.*") if file.suffix != ".py"]


def _imports(source: str) -> Iterator[str]:
    for module, names, plain in _IMPORT.findall(source):
        yield module or plain
        yield from (f"{module}.{name}" for name in re.findall(r"\b[a-z]\w*", names))


@cache
def _code_digest(kind: str) -> str:
    files, libraries = sources_of(KINDS[kind])
    return digest(" ".join([*map(_library_version, sorted(libraries)), *map(_file_digest, sorted(files, key=str))]))


@cache
def _file_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


class Versions:
    def __init__(self, rules: SiteRules, settings: ReaderSettings) -> None:
        self._rules = rules
        self._code = {
            name: _code_digest(name) + "".join(repr(getattr(settings, each)) for each in kind.output_settings)
            for name, kind in KINDS.items()
        }
        self._of = lru_cache(maxsize=4096)(self._work_out)

    def of(self, kind: str, hosts: Iterable[str]) -> str:
        """A site's rule counts only for what came from that site."""
        return self._of(kind, frozenset(hosts))

    def _work_out(self, kind: str, hosts: frozenset[str]) -> str:
        rules = {repr(rule) for host in hosts if (rule := self._rules.for_host(host)) != Rule()}
        return digest("".join([self._code[kind], *sorted(rules)]))[:16]
