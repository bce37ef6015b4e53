"""From GitHub's answer about a gist to a draft, with each of its files read as a text file is."""

from html import escape

from pydantic import BaseModel, Field, ValidationError

from pagetext_common.article import Metadata
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html.metadata import parse_date
from pagetext_retriever.extract.text import read_text


class _File(BaseModel):
    content: str = ""
    type: str = ""
    encoding: str = ""
    truncated: bool = False

    @property
    def is_text(self) -> bool:
        return self.encoding != "base64" and not self.type.startswith("image/")


class _Owner(BaseModel):
    login: str


class _Gist(BaseModel):
    files: dict[str, _File] = Field(min_length=1)
    description: str | None = None
    owner: _Owner | None = None
    created_at: str = ""
    truncated: bool = False


def read(reading: Reading) -> Draft:
    url, unexpected = reading.document.url, PageError(Code.UNREADABLE, f"GitHub gave no text of this gist. {OPEN_IT}")
    try:
        gist = _Gist.model_validate_json(reading.document.body)
    except ValidationError:
        raise unexpected from None
    texts = {name: file for name, file in gist.files.items() if file.is_text and file.content.strip()}
    if not texts:
        raise unexpected
    drafts = {name: read_text(file.content, url, name, file.type) for name, file in texts.items()}
    name, first = next(iter(drafts.items()))
    description = " ".join((gist.description or "").split())
    metadata = Metadata(
        url=url,
        kind="text",
        title=(first.metadata.title if len(drafts) == 1 and first.metadata.title != name else "")
        or description
        or name,
        authors=[gist.owner.login] if gist.owner else [],
        published=parse_date(gist.created_at),
        site_name="GitHub",
        incomplete=gist.truncated or any(file.truncated or not file.is_text for file in gist.files.values()),
    )
    if len(drafts) == 1:
        return Draft(metadata, first.html)
    return Draft(metadata, "".join(_section(name, draft) for name, draft in drafts.items()))


def _section(name: str, draft: Draft) -> str:
    """A file's own title was taken out of its text."""
    title = draft.metadata.title
    return f"<h2>{escape(name if title in (None, name) else f'{name}: {title}')}</h2>{draft.html}"
