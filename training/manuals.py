"""Label long pages of generated manuals, whose main box is known from their generator.

python -m training.manuals /usr/share/doc/python3.11 /usr/share/doc/git-doc > manuals.jsonl
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.repair import repair

_PAGES_OF_A_MANUAL = 12
_SIZES = range(25_000, 250_000)
_MOST_BLOCKS = 900
_MAIN_BOXES = {
    "Sphinx, MkDocs": "//div[@role='main'] | //div[@id='yui-main']",
    "rustdoc": "//section[@id='main-content']",
    "Javadoc": "//main[.//section[@class='details']]",
    "DocBook": "//body/div[@class='sect1' or @class='chapter' or @class='refentry' or @class='appendix']",
    "AsciiDoc": "//div[@id='content']",
    "Apache httpd": "//div[@id='page-content']",
}
_FURNITURE = """.//nav | .//h1 | .//*[@id='quickview' or @class='toc' or @class='toplang' or @class='top'
    or @class='out-of-band' or @class='sub-title' or contains(@class, 'srclink')]"""


def labelled(folder: Path) -> Iterator[dict[str, object]]:
    files = sorted(file for file in folder.rglob("*.html") if file.is_file() and file.stat().st_size in _SIZES)
    random.Random(folder.name).shuffle(files)
    count = 0
    for file in files:
        html = file.read_text(errors="replace")
        if lines := _main_text(parse(html)):
            name = f"{folder.name.replace('.', '-')}.example/{file.relative_to(folder)}"
            yield {"id": name, "url": f"https://{name}", "html": html, "labels": {"text": "\n".join(lines)}}
            if (count := count + 1) == _PAGES_OF_A_MANUAL:
                return


def _main_text(root: HtmlElement) -> list[str]:
    """Empty for an index, a listing of source code, or an unknown generator."""
    main = next((box for path in _MAIN_BOXES.values() for box in root.xpath(path)), None)
    if main is None:
        return []
    for furniture in main.xpath(_FURNITURE):
        furniture.drop_tree()
    repair(root)
    blocks = cut(main).texts
    prose = sum(len(block.text) - block.linked for block in blocks if block.box.tag != "pre")
    is_manual = prose > max(3000, 0.4 * sum(len(block.text) for block in blocks)) and len(blocks) < _MOST_BLOCKS
    return [block.text for block in blocks] if is_manual else []


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for page in labelled(Path(name)):
            print(json.dumps(page))
