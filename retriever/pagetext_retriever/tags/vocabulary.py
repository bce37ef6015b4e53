"""The vocabulary: the shipped entries, the operator's changes to them, and the names that stored ids have today."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from pagetext_common.errors import PageError, SetupError
from pagetext_common.files import Table, Text, read_toml
from pagetext_common.urls import digest, normalise
from pagetext_retriever.tags.tag import Tag, plain

SHIPPED = Path(__file__).with_name("vocabulary.toml")
_MOST_ENTRIES, _MOST_WORDS = 2000, 200


def page_of(url: str) -> str:
    """The digest by which `remove_from` knows a URL."""
    return digest(normalise(url, 16_000))


def _line(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())
    if not 0 < len(text) <= 100 or re.search("[\0-\x1f\x7f-\x9f]", text):
        raise ValueError("must be 1 to 100 characters, with no control character")
    return text


def _page(typed: str) -> str:
    try:
        if len(typed.split()) > 1:
            raise ValueError("holds more than a URL. Quote each one alone, with a space written as %20")
        return page_of(typed)
    except PageError as error:
        raise ValueError(error.failure.message.removesuffix(".")) from None


def _phrases(typed: object) -> object:
    """A list, or one string. Commas part the phrases in either."""
    items = [typed] if isinstance(typed, str) else typed
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise ValueError('must be a list of strings, such as ["hive", "honey"]')
    return [phrase for item in items for phrase in re.split("[,\n]", item) if phrase.strip()]


Line = Annotated[str, AfterValidator(_line)]
Phrases = Annotated[tuple[Line, ...], Field(max_length=_MOST_WORDS), BeforeValidator(_phrases)]
Pages = Annotated[
    frozenset[Annotated[str, AfterValidator(_page)]],
    BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed),
]


class _Shelf(Table):
    name: Line = ""
    words: Phrases = ()
    aliases: Phrases = ()
    merge_into: Text = ""
    hidden: StrictBool = False
    remove_from: Pages = frozenset()


class _Topic(_Shelf):
    shelf: Text = ""


class _File(Table):
    use_shipped: StrictBool = True
    shelves: dict[str, _Shelf] = Field({}, max_length=_MOST_ENTRIES)
    topics: dict[str, _Topic] = Field({}, max_length=_MOST_ENTRIES)


class Vocabulary:
    def __init__(self, path: Path | None = None) -> None:
        """Raises SetupError, which names the entry."""
        self._path = path or SHIPPED
        own = read_toml(path, _File) if path else _File()
        self._tables = dict(self._by_id(read_toml(SHIPPED, _File))) if own.use_shipped else {}
        for id_, table in self._by_id(own):
            changes = {name: getattr(table, name) for name in table.model_fields_set}
            self._tables[id_] = self._tables[id_].model_copy(update=changes) if id_ in self._tables else table
        if not self._tables:
            raise SetupError(f"{path}: with use_shipped = false, it needs entries of its own, such as [shelves.food].")
        self.tags = [self._tag(id_) for id_ in self._tables]
        self._targets = {id_: self._target(id_) for id_ in self._tables}
        self._refuse_equal_names()
        self.digest = digest(
            repr([(self._targets[id_], t.name, t.hidden, sorted(t.remove_from)) for id_, t in self._tables.items()])
        )

    def names(self, ids: Iterable[str], pages: Collection[str]) -> list[str]:
        """Shelves first. `pages` are the digests of the article's addresses."""
        targets = {
            self._targets[id_]: None
            for id_ in ids
            if id_ in self._tables
            and not any(
                table.hidden or not table.remove_from.isdisjoint(pages)
                for table in (self._tables[id_], self._tables[self._targets[id_]])
            )
        }
        return [self._name(id_) for id_ in sorted(targets, key=lambda id_: id_.startswith("topics."))]

    def _name(self, id_: str) -> str:
        return self._tables[id_].name or id_.partition(".")[2].replace("-", " ")

    def _by_id(self, file: _File) -> Iterator[tuple[str, _Shelf]]:
        seen = set()
        for namespace, tables in (("shelves", file.shelves), ("topics", file.topics)):
            for typed, table in tables.items():
                if (id_ := _id(namespace, typed)) in seen:
                    raise self._mistake(id_, "is there twice, in different spellings. Keep one")
                if not re.fullmatch(r"\w+\.[\w&+-]{1,100}", id_):
                    raise self._mistake(f"{namespace}.{typed[:100]!r}", "an id holds only letters, digits and hyphens")
                seen.add(id_)
                yield id_, table

    def _tag(self, id_: str) -> Tag:
        table = self._tables[id_]
        if not table.words:
            raise self._mistake(
                id_, "has no words. Give a new entry some, or check the id against the shipped vocabulary"
            )
        shelf = _id("shelves", table.shelf) if isinstance(table, _Topic) else id_
        if shelf not in self._tables:
            raise self._mistake(id_, "needs a shelf, which must be the id of one under [shelves]")
        return Tag(id_, shelf, table.words, tuple(map(plain, (id_.partition(".")[2], *table.aliases))))

    def _target(self, id_: str) -> str:
        way = [id_]
        while typed := self._tables[way[-1]].merge_into:
            namespace = id_.partition(".")[0]
            if (target := _id(namespace, typed)) not in self._tables:
                raise self._mistake(way[-1], f"merge_into must be the id of another entry under [{namespace}]")
            if target in way:
                raise self._mistake(id_, "merge_into leads in a circle. Take it off one entry")
            way.append(target)
        return way[-1]

    def _refuse_equal_names(self) -> None:
        owners: dict[str, str] = {}
        for id_, table in self._tables.items():
            if (
                not (table.hidden or table.merge_into)
                and (other := owners.setdefault(plain(self._name(id_)), id_)) != id_
            ):
                raise self._mistake(id_, f"has the same name as {other}. Rename one, or use merge_into")

    def _mistake(self, id_: str, problem: str) -> SetupError:
        return SetupError(f"{self._path}: {id_}: {problem}.")


def _id(namespace: str, typed: str) -> str:
    return f"{namespace}.{plain(typed).removeprefix(f'{namespace}.').replace(' ', '-')}"
