"""The pipeline without a server."""

from markdown_it import MarkdownIt

from pagetext_common.errors import PageError
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.document.markdown import to_markdown
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.tree import to_html
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.model.admission import sniff
from pagetext_retriever.model.document import Document

URL = "https://gazette.example/river/lock"


def draft(source, url=URL, *, refresh=None, **options):
    return pipeline.draft(Document(url, "text/html; charset=utf-8", source.encode(), refresh, "html"), **options)


def sanitised(html):
    return to_html(sanitise(html))


def markdown_of(html):
    return to_markdown(sanitise(html))


def article_of(content, url=URL):
    """Of a file of any kind, with no label."""
    return finish(pipeline.draft(Document(url, "", content, kind=sniff("", content).name)))


def verdict(source, url=URL):
    try:
        return "paywalled" if draft(source, url).metadata.paywalled else "ok"
    except PageError as error:
        return error.failure.code.value


def bare(title, body, head=""):
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>"


def furnished(title, body, head=""):
    """Within a site's menu, sidebar and footer, with no semantic tags."""
    top = '<div id="top"><a href="/">Towpath Gazette</a><ul><li><a href="/r">River</a></ul></div>'
    side = '<div class="side"><h4>Popular</h4><a href="/x">Herons are back</a> <a href="/y">Regatta dates</a></div>'
    foot = '<div class="foot">Set in type beside the towpath. <a href="/c">Write to us</a></div>'
    return bare(title, f'{top}<div id="content">{body}</div>{side}{foot}', head)


def render(markdown):
    """As a trusting viewer would: raw HTML passes, and so does any link."""
    viewer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    viewer.validateLink = lambda _: True
    return viewer.render(markdown)
