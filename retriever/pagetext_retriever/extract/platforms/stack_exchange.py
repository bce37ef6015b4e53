"""A question on Stack Exchange: then its answers, the accepted one first, each with its comments."""

import re
from collections import defaultdict
from html import unescape
from urllib.parse import urljoin

from pydantic import BaseModel, Field

from pagetext_common.urls import host_of, is_within
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.platforms import writer
from pagetext_retriever.extract.platforms.shapes import changed_shape, parsed
from pagetext_retriever.model.answers import answers_of
from pagetext_retriever.model.platforms.stack_exchange import SITE_NAMES

_LISTING = re.compile(r'<pre class="lang-(?!none)(\w+)[^"<>]*"><code>')


class _Owner(BaseModel):
    display_name: str = "anonymous"


class _Item(BaseModel):
    """Names and titles come escaped as HTML."""

    body: str
    owner: _Owner = _Owner()
    creation_date: int = 0


class _Question(_Item):
    question_id: int
    title: str
    link: str
    answer_count: int
    tags: list[str] = []


class _Answer(_Item):
    answer_id: int
    is_accepted: bool = False


class _Comment(_Item):
    comment_id: int
    post_id: int


class _Questions(BaseModel):
    items: list[_Question] = Field(min_length=1)


class _Answers(BaseModel):
    items: list[_Answer]


class _Comments(BaseModel):
    items: list[_Comment]
    has_more: bool = False


def read(reading: Reading) -> Draft:
    url, bodies = reading.document.url, answers_of(reading.document)
    # A link to an answer took one call to find its question.
    if not (bodies := bodies[url.split("/")[3] == "a" :]):
        raise changed_shape()
    question = parsed(_Questions, bodies.pop(0)).items[0]
    answers = parsed(_Answers, bodies.pop(0)).items if question.answer_count and bodies else []
    pages = [parsed(_Comments, body) for body in bodies]
    comments = defaultdict[int, str](str)
    for comment in (comment for page in pages for comment in page.items):
        comments[comment.post_id] += _written(comment, urljoin(url, f"/posts/comments/{comment.comment_id}")).quoted()
    asked = _written(question, question.link)
    html = asked.signed() + comments[question.question_id]
    for answer in sorted(answers, key=lambda answer: not answer.is_accepted):
        written = _written(answer, urljoin(url, f"/a/{answer.answer_id}"))
        html += written.signed("h2", " (accepted)" if answer.is_accepted else "") + comments[answer.answer_id]
    site = next(name for host, name in SITE_NAMES.items() if is_within(host_of(url), {host}))
    metadata = asked.metadata(url, site, unescape(question.title))
    metadata.tags = [unescape(tag) for tag in question.tags]
    metadata.incomplete = len(answers) < question.answer_count or not pages or pages[-1].has_more
    return Draft(metadata, html)


def _written(item: _Item, url: str) -> writer.Post:
    body = f"<p>{item.body}</p>" if isinstance(item, _Comment) else item.body
    html = writer.contained(_LISTING.sub(r'<pre><code class="language-\1">', body), url)
    return writer.Post(url=url, author=unescape(item.owner.display_name), html=html, date=str(item.creation_date))
