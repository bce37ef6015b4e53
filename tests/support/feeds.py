"""Small invented feeds, which give only a teaser of each link."""

import json
from html import escape

from tests.support.origin import Page


def rss(links, channel="", item="<description>A teaser.</description>"):
    items = "".join(
        f'<item><title>Entry {n}</title><link>{escape(link)}</link><guid isPermaLink="false">id-{n}</guid>{item}</item>'
        for n, link in enumerate(links)
    )
    return (
        f'<?xml version="1.0"?>\n<rss version="2.0"><channel><title>Lock news</title>{channel}{items}</channel></rss>'
    )


def rdf(links):
    items = "".join(
        f'<item rdf:about="{link}"><title>Entry</title><description>A teaser.</description></item>' for link in links
    )
    names = 'xmlns="http://purl.org/rss/1.0/" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    return f"<rdf:RDF {names}><channel><title>Lock news</title></channel>{items}</rdf:RDF>"


def atom(links, prefix=""):
    entries = "".join(
        f'<entry><id>id-{n}</id><link href="{link}"/><summary>A teaser.</summary><content>A teaser.</content></entry>'
        for n, link in enumerate(links)
    )
    declaration = f"xmlns:{prefix}" if prefix else "xmlns"
    source = f'<feed {declaration}="http://www.w3.org/2005/Atom"><title>Lock news</title>{entries}</feed>'
    return source.replace("<", f"<{prefix}:").replace(f"<{prefix}:/", f"</{prefix}:") if prefix else source


def json_feed(links):
    items = [{"id": f"id-{n}", "url": link, "summary": "A teaser.", "_own": [n]} for n, link in enumerate(links)]
    version = "https://jsonfeed.org/version/1.1"
    return json.dumps({"version": version, "title": "Lock news", "feed_url": "https://a.example/f", "items": items})


def served(source, **headers):
    return Page(source, headers={"Content-Type": "application/xml", **headers})
