"""MCP's tool: the part of an article that a model asks for, and a note on it."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field

from pagetext_common.article import Metadata
from pagetext_common.urls import route_of
from pagetext_frontend.api.fragments import place_of
from pagetext_frontend.api.markdown_lines import Line, lines_of
from pagetext_frontend.api.parsed_article import NoArticle, caveats, chat_fields
from pagetext_frontend.api.passages import find_passages
from pagetext_frontend.model.outcomes import Found

_MOST_HEADINGS, _MOST_PASSAGES = 200, 20


class ReadArticle(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    url: str = Field(description="The address of the page or document. Reading starts where its #fragment leads.")
    start: int | None = Field(None, ge=0, description="The character at which to start. It overrules the #fragment.")
    max_length: int = Field(20_000, ge=1, description="The most characters to return.")
    find: str = Field("", max_length=200, description="Words to look for. Gives only the passages that hold them all.")

    @property
    def fragment(self) -> str:
        """The one that says where to start, if any."""
        return "" if self.start or self.find or route_of(self.url) else self.url.partition("#")[2][:1000]


def text_and_note(found: Found, asked: ReadArticle) -> tuple[str, str]:
    """The note is a block of its own, so the parts' first blocks add up to the article exactly."""
    fields = chat_fields(found)
    about, markdown, html = Metadata.of(fields), fields["markdown"], fields.get("html", "")
    if asked.start and asked.start >= len(markdown):
        raise NoArticle(f"start: past the end. The article has {len(markdown)} characters.")
    text, remarks = _passages(markdown, asked) if asked.find else _part(about.title or "", markdown, html, asked)
    facts = {"Title": about.title, "Source": about.url, "By": ", ".join(about.authors), "Published": about.published}
    return text, "\n".join([*(f"{name}: {value}" for name, value in facts.items() if value), *caveats(about), *remarks])


def _part(title: str, markdown: str, html: str, asked: ReadArticle) -> tuple[str, list[str]]:
    start, length, remarks = asked.start or 0, len(markdown), []
    lines = [] if asked.start else list(lines_of(markdown))
    if asked.fragment:
        if (place := place_of(asked.fragment, title, html, lines)) is None:
            remarks.append(f"#{asked.fragment:.100} was not found, so this is the article's beginning. Try find.")
        else:
            remarks.append(f"#{asked.fragment:.100} is at character {place}.")
            start = place if asked.start is None else start
    end = min(start + asked.max_length, length)
    onward = f"For more, call read_article with start={end}." if end < length else "This is the end."
    remarks.append(f"Characters {start} to {end} of {length}. {onward}")
    return markdown[start:end], remarks + (_outline(lines) if end - start < length else [])


def _passages(markdown: str, asked: ReadArticle) -> tuple[str, list[str]]:
    lines = list(lines_of(markdown))
    found = [each for each in find_passages(markdown, lines, asked.find) if each.end > (asked.start or 0)]
    scope = f"in characters {asked.start or 0} to {len(markdown)}"
    if not found:
        return "No passage holds all of these words.", [
            f"Nothing was found {scope}. Try fewer words.",
            *_outline(lines),
        ]
    texts, room = list[str](), asked.max_length
    for start, whole_end, heading in found[:_MOST_PASSAGES]:
        if texts and whole_end - start > room:
            break
        end = min(whole_end, start + room)
        texts.append(f"[Characters {start} to {end}{heading and ', under: '}{heading:.100}]\n{markdown[start:end]}")
        room -= end - start
    remarks = [f"Passages: {len(texts)} of {len(found)} {scope}, the best first. To read on, give start and no find."]
    if rest := found[len(texts) :][:_MOST_HEADINGS]:
        remarks.append(f"The next {len(rest)} start at: {', '.join(str(each.start) for each in rest)}.")
    return "\n\n".join(texts), remarks


def _outline(lines: Sequence[Line]) -> list[str]:
    headings = [line for line in lines if line.level]
    listed = sorted(sorted(headings, key=lambda line: line.level)[:_MOST_HEADINGS])
    left_out = f" ({len(headings) - len(listed)} more are left out)" if len(listed) < len(headings) else ""
    entries = [f"{line.start}: {'#' * line.level} {line.text:.100}" for line in listed]
    return entries and [f"Headings, each with its start{left_out}:", *entries]
