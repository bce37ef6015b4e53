"""The HTML report of `pagetext explain`. It holds the page's words as text, and none of its markup."""

from html import escape

from pagetext.commands.xpaths import XPaths
from pagetext_retriever.extract.html.blocks import Block
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.trace import Trace

_HEAD = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.4 system-ui, sans-serif; margin: 2em; color-scheme: light dark }
table { border-collapse: collapse; margin-bottom: 2em }
td, th { padding: .25em .6em; text-align: left; vertical-align: top; border-bottom: 1px solid #8884 }
td:last-child, code { overflow-wrap: anywhere }
.kept { background: #2a52 }
.dropped { opacity: .7 }
</style>
"""


def report(source: str, trace: Trace) -> str:
    assert trace.choice
    notes = "\n".join(f"<tr><th>{stage}<td>{escape(text)}" for stage, text in trace.notes)
    blocks = (block for block in trace.choice.layout.blocks if block.text or block.media)
    paths = XPaths(trace.places)
    rows = "\n".join(_row(trace.choice, paths, block) for block in blocks)
    columns = "<tr><th>Block<th>Score<th>Decided by<th>XPath<th>Text"
    title = f"<title>{escape(source)}</title><h1>{escape(source)}</h1>"
    return f"{_HEAD}{title}\n<table>{notes}</table>\n<table>{columns}\n{rows}</table>\n"


def _row(choice: BodyChoice, paths: XPaths, block: Block) -> str:
    verdict = "kept" if block in choice.kept else "dropped"
    score = f"{choice.scores[block.position]:.2f}" if block.text else ""
    ruling = choice.rulings.get(block, "its score" if block.text else "no rule")
    text = block.text or " ".join(f"[{media.tag!s} {media.get('src', '')[:200]}]" for media in block.media)
    cells = (verdict, score, ruling, f"<code>{escape(paths.of(block.box.element))}</code>", escape(text))
    return f'<tr class="{verdict}"><td>' + "<td>".join(cells)
