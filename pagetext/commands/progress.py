"""What a person is told on standard error while links are read: a bar, notices, and a closing summary."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NoReturn

from tqdm import tqdm

from pagetext.commands.export_text import may_pass
from pagetext.commands.inputs import Source
from pagetext.commands.lists.link import Link
from pagetext.commands.results import Read
from pagetext.commands.terminal import warn
from pagetext_common.urls import host_of
from pagetext_frontend.books.repeats import link_key


@dataclass
class Progress:
    sources: Sequence[Source]
    bar: "tqdm[NoReturn]"
    articles: int = 0
    from_export: int = 0
    partial: int = 0
    had_notes: int = 0
    may_pass: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    hosts_with_text: set[str] = field(default_factory=set)
    """Of links that failed for now, and whose text the export holds."""

    def skip(self) -> None:
        self.had_notes += 1
        self.bar.update()

    def count(self, read: Read) -> list[str]:
        """It gives the notices: of a failure, of a copy that is not the site's, and of a part that is missing."""
        self.bar.update()
        source, result, notices = self.sources[read.place], read.result, []
        if result["status"] == "error":
            self.failures[result["error"]["code"]] += 1
            self.may_pass += may_pass(result)
            if may_pass(result) and isinstance(source, Link) and source.kept_html():
                self.hosts_with_text.add(host_of(link_key(source.url)))
            notices.append(f"{result['error']['code']}: {result['error']['message']}")
        elif result["status"] == "ok":
            article = result["article"]
            self.articles += 1
            if read.why_from_export:
                self.from_export += 1
                notices.append(f"the link {read.why_from_export}: this is the text that the export kept.")
            if archived_at := article.get("archived_at"):
                notices.append(f"the link is dead: this is a web archive's copy from {archived_at[:10]}.")
            if article["paywalled"] or article["incomplete"]:
                self.partial += 1
                reason = "it is behind a paywall" if article["paywalled"] else "some of it could not be read"
                notices.append(f"only part of the article: {reason}.")
        return [f"{result['url']}: {notice}" for notice in notices]

    def summary(self, verb: str) -> Iterator[str]:
        failed = self.failures.total()
        sorts = _counted({"from the export's text": self.from_export, "only in part": self.partial})
        codes = _counted(dict(self.failures.most_common()))
        rest = {
            "already had a note": self.had_notes,
            f"failed ({codes})": failed,
            "not reached": len(self.sources) - self.articles - self.had_notes - failed,
        }
        yield ", ".join(filter(None, [f"{self.articles} {verb}" + (sorts and f" ({sorts})"), _counted(rest)])) + "."
        if self.had_notes:
            yield "Notes that exist are left as they are. --overwrite replaces them."
        if self.may_pass:
            yield f"{self.may_pass} of the failures may pass: run the command again later."
        if hosts := ",".join(sorted(self.hosts_with_text)):
            setting = f"PAGETEXT_DENY_HOSTS={shlex.quote(hosts)}"
            yield f"If they last, take the export's text: run it with {setting} and without --server."


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)


@contextmanager
def progress_of(sources: Sequence[Source], verb: str) -> Iterator[Progress]:
    """The summary comes after an interruption too. One source that was read needs none."""
    progress = Progress(sources, tqdm(total=len(sources), desc="Reading", unit="page", leave=False, disable=None))
    try:
        yield progress
    finally:
        progress.bar.close()
        if (
            progress.had_notes
            or progress.hosts_with_text
            or (len(sources) > 1 and progress.articles + len(progress.failures))
        ):
            for line in progress.summary(verb):
                warn(f"pagetext: {line}")
