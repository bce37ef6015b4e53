"""The pages to measure with: a folder's, or invented ones with the bulk and clutter of a news site's."""

import random
from functools import cache

from tests.support.pages import PARAGRAPHS

FEWEST = 100
_COMMON = " ".join(PARAGRAPHS).lower().replace(",", "").replace(".", "").split()


def read(folder):
    return [path.read_bytes() for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".html", ".htm")]


@cache
def _rare():
    """Enough words that the text compresses as real prose does."""
    chance = random.Random(0)
    return [chance.choice(_COMMON)[:4] + chance.choice(_COMMON)[-4:] for _ in range(3000)]


def words(chance, count):
    return " ".join(chance.choice(_COMMON if chance.random() < 0.7 else _rare()) for _ in range(count)).capitalize()


def prose(chance):
    return " ".join(f"{words(chance, 8)}, {words(chance, 10).lower()}." for _ in range(chance.randint(2, 4)))


def section(chance):
    link = f'<a href="/{chance.getrandbits(40):x}">{words(chance, 3)}</a>'
    picture = f'<img src="/{chance.getrandbits(40):x}.jpg" width="1200" height="800" alt="">'
    return (
        f"<h2>{words(chance, 5)}</h2><p>{prose(chance)} {link}.</p><p>{prose(chance)}</p>"
        f"<figure>{picture}<figcaption>{words(chance, 9)}.</figcaption></figure>"
        f"<p>{prose(chance)}</p><p><em>{words(chance, 4)}.</em> {prose(chance)}</p>"
    )


def invent(seed):
    chance = random.Random(seed)

    def links(count):
        item = '<li class="menu-item item-{0}"><a href="/topic/{0}"><span>{1}</span></a></li>'
        return f"<ul>{''.join(item.format(chance.getrandbits(20), words(chance, 2)) for _ in range(count))}</ul>"

    def teaser():
        return (
            f'<div class="card teaser"><a href="/{chance.getrandbits(40):x}"><img src="/t.jpg" width="300">'
            f"<h3>{words(chance, 8)}</h3></a><p>{words(chance, 18)}…</p></div>"
        )

    title = words(chance, 8)
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title} | Towpath Notes</title>
<meta property="og:title" content="{title}"><meta property="article:published_time" content="2026-05-04">
<style>{"".join(f".c{n}{{margin:{n}px}}" for n in range(1500))}</style>
<script>window.state = "{chance.randbytes(30_000).hex()}";</script></head>
<body><header><nav>{links(120)}</nav></header><div class="layout"><main><article><h1>{title}</h1>
<div class="entry-content">{"".join(section(chance) for _ in range(chance.randint(3, 14)))}</div></article>
<section class="related">{"".join(teaser() for _ in range(20))}</section></main>
<aside class="sidebar">{links(40)}</aside></div><footer>{links(80)}</footer></body></html>""".encode()
