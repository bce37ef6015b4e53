"""One entry in each dialect of feed, and what a reader shows of it once it has its article."""

import json
from html import escape

import feedparser
import orjson
from selectolax.lexbor import LexborHTMLParser

from pagetext_common.feed import Feed
from pagetext_common.segments import as_plain, deflate
from pagetext_frontend.feeds.answer import build_answer
from pagetext_retriever.extract.feeds import read_feed
from pagetext_retriever.extract.word_count import count_words
from pagetext_retriever.model.document import Document

SITE = "https://mill.example"
STORY = f"{SITE}/2026/wheel"
_NAMES = (
    'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:media="http://search.yahoo.com/mrss/" '
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
)


def rss_item(elements, link=STORY):
    return f'<rss version="2.0" {_NAMES}><channel><item><link>{escape(link)}</link>{elements}</item></channel></rss>'


def atom_entry(elements, link=STORY):
    entry = f'<entry><id>1</id><link href="{escape(link)}"/>{elements}</entry>'
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {_NAMES}>{entry}</feed>'


def json_item(link=STORY, **fields):
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "url": link, **fields}]})


def in_rss(html, link=STORY):
    return rss_item(f"<description>{escape(html)}</description>", link)


def in_encoded(html, link=STORY):
    return rss_item(f"<content:encoded><![CDATA[{html}]]></content:encoded><description>Short.</description>", link)


def in_rdf(html, link=STORY):
    names = 'xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    item = f'<item rdf:about="{escape(link)}"><description>{escape(html)}</description></item>'
    return f"<rdf:RDF {names}><channel/>{item}</rdf:RDF>"


def in_atom(html, link=STORY):
    return atom_entry(f'<content type="html">{escape(html)}</content>', link)


def in_xhtml(html, link=STORY):
    return atom_entry(f'<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{html}</div></content>', link)


def in_json(html, link=STORY):
    return json_item(link, content_html=html)


def text_of(html):
    return " ".join(LexborHTMLParser(html.replace("<", " <")).text().split())


def stored(source):
    """As JSON, in the form in which it reaches a frontend."""
    return orjson.loads(orjson.dumps(read_feed(Document(f"{SITE}/news/feed", "text/xml", source.encode()), None, 0)))


def shown(source, html, outbound=False, url=None):
    feed = Feed.from_json(orjson.dumps(stored(source) if isinstance(source, str) else source))
    link = feed.entries[0].outbound if outbound else feed.entries[0].link
    article = {"url": url or link, "canonical_url": None, "html": html, "word_count": count_words(text_of(html))}
    body = as_plain([build_answer(feed, {0: link}, {0: deflate(orjson.dumps(article))}, (), False, {}).body])
    if feed.dialect == "json":
        return json.loads(body)["items"][0]["content_html"]
    entry = feedparser.parse(body, sanitize_html=False, resolve_relative_uris=False).entries[0]
    return entry.content[-1].value if "content" in entry else entry.summary
