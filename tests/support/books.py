"""Opens and checks EPUB books."""

import io
import json
import re
import shutil
import subprocess
from base64 import b64decode, b64encode
from dataclasses import asdict
from zipfile import ZipFile, is_zipfile

from lxml import etree

from pagetext_common.article import Metadata
from pagetext_retriever.extract.document.sanitise import sanitise
from pagetext_retriever.extract.document.tree import to_html
from tests.support.svgs import DRAWINGS

PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
_ODD_URLS = [
    *"https:// http://a.example:port/ http://[::1]:8/a http://[x/ https://bücher.example/ü?ä=[1]#a#b http://a..b/".split(),
    *"mailto: tel: mailto:a@b.example?subject=%zz http://u:p@a.example/ http://a_b.example/ http://-a.example/".split(),
    *"https:///a http://a.example,/ http://999.1.1.1/ http://a.1b/ http://a-.example/ https://a.example/\u3000|^".split(),
    "tel:+1 (555) 0100",
]
_SVG = """<svg viewBox="0 0 9 9" width="9"><defs><path id="1 a" d="M0 0h9"/><g id="1 a"/></defs><use href="#1 a"/>
<use href="#none"/><rect fill="url(#none)" style="clip-path:url(#gone)" x1="2"/>stray<text dx="1"><g>Lock</g></text>
<circle/><stop/><linearGradient><stop/></linearGradient><path fill-rule="odd" visibility="no"/>
<polygon/><ellipse font="9px a"/><text>a<tspan>b</tspan><textPath href="#1 a">c</textPath><textPath>d</textPath></text>
<title fill="red">Plan</title><clipPath id="c"><g/><rect/></clipPath><symbol id="s" x="1"/><use href="#s"/><marker/>
<use href="#c"/><g fill="url(#s)" clip-path="url(#s)" visibility="collapse"/><pattern/><mask/></svg>"""
AWKWARD = {
    "ids": """<p><a href="#1:é">one</a> <a href="#b%C3%A9 c">two</a> <a href="#gone">three</a> <a href="#">four</a></p>
        <p id="1:é">First</p><p id="1:é">Again</p><p id="bé c">Second</p><p id="target-1">Third</p>""",
    "urls": "".join(f'<p><a href="{url}">link {n}</a><img src="{url}"></p>' for n, url in enumerate(_ODD_URLS)),
    "players": """<iframe src="https://www.youtube.com/embed/abcdefghijk" title="The regatta"></iframe>
        <video src="https://a.example/v.mp4" poster="https://a.example/v.png" width="9">No video</video>
        <audio src="https://a.example/a.mp3"><p>No sound</p></audio>""",
    "math": """<p><math display="block" stretchy="true" dir="auto">bare<mfrac linethickness="fat"><mi>a</mi></mfrac>
        <semantics><msup><mi mathvariant="odd">x<b>y</b></mi><mn accent="true">2</mn></msup></semantics>
        <mspace>s</mspace>
        <mtable columnalign="left up"><mi>c</mi><mtr><mi>d</mi><mtd columnalign="left right">e</mtd></mtr></mtable>
        <mtr><mtd>f</mtd></mtr><mmultiscripts><mi>C</mi><none/><mn>6</mn><mprescripts/><mn>1</mn></mmultiscripts>
        <mmultiscripts><mi>U</mi><mprescripts/><mn>92</mn><mn>238</mn></mmultiscripts><mprescripts/><mrow><math>g</math>
        </mrow></math> after <mi>stray</mi></p><math></math>""",
    "controls": "<p>a\x01 b\x0c c\ufffe d\x85 &#1; e&nbsp;f ]]&gt; <abbr title='<\x02&quot;'>g</abbr></p>",
    "nesting": f"{'<blockquote>' * 300}deep{'</blockquote>' * 300} after <dl><dt><dl><dt>a<dd>b</dl><dd>c</dl>",
    "ruby": "<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby> <ruby>bare</ruby> <ruby>a<rp>(</rp><rt>b</rt>c</ruby>",
    "ruby with a rest": "<ruby>漢<rt>kan</rt>字</ruby> <ruby><rt>alone</rt></ruby>",
    "tables": "<table></table><table><tr></tr><tr><td rowspan=0>a</td><th>b</th></tr></table><ul></ul><dl></dl>",
    "svg": f'<img src="data:image/svg+xml;base64,{b64encode(_SVG.encode()).decode()}" alt="A plan">',
    "headings": """<h4>Deep</h4><h2 id="a">One<br>two</h2><h2> </h2><h5><a href="#a">Back</a></h5>
        <blockquote><h3><math><mi>x</mi></math></h3></blockquote>""",
    "drawings": "".join(
        f'<img src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">' for svg in DRAWINGS.values()
    ),
    "empty": "",
}


def sanitised_article(body, **fields):
    return asdict(Metadata(url="https://gazette.example/a", **fields)) | {"html": to_html(sanitise(body))}


class Book:
    def __init__(self, content):
        self.content = content
        self.archive = ZipFile(io.BytesIO(content))
        self.package = self.parsed("package.opf")
        files = [item.get("idref") for item in self.package.iterfind(".//{*}itemref")]
        self.chapters = [self.parsed(file) for file in files if file != "nav.xhtml"]
        self.titles = [chapter.findtext(".//{*}h1") for chapter in self.chapters]
        self.pictures = [self.archive.read(name) for name in self.archive.namelist() if "/pictures/" in name]

    @property
    def cover(self):
        [item] = self.package.findall(".//{*}item[@properties='cover-image']")
        assert self.package.find(".//{*}meta[@name='cover']").get("content") == item.get("id")
        return self.archive.read(f"EPUB/{item.get('href')}")

    def parsed(self, file):
        return etree.fromstring(self.archive.read(f"EPUB/{file}"), etree.XMLParser(huge_tree=True))

    def epubcheck(self, folder):
        """Its errors."""
        (folder / "book.epub").write_bytes(self.content)
        program = shutil.which("epubcheck")
        # Debian's command is a bare jar, which runs by itself only where binfmt_misc is set up.
        command = ["java", "-XX:TieredStopAtLevel=1", "-Xss8m", "-jar", program] if is_zipfile(program) else [program]
        subprocess.run([*command, "book.epub", "--json", "report.json"], cwd=folder, capture_output=True, check=False)
        messages = json.loads((folder / "report.json").read_bytes())["messages"]
        return [(m["severity"], m["message"], m["locations"]) for m in messages if m["severity"] in ("ERROR", "FATAL")]


def text_of(element):
    return "".join(element.itertext())


def links_of(element):
    return {text_of(link): link.get("href") for link in element.iterfind(".//{*}a")}


def lost_words(article, chapter):
    """The first word of the article that the chapter lacks, in order, and those after it."""
    text, at = text_of(chapter.find("{*}body/{*}div")), 0
    source = etree.HTML(f"<div>{article['html']}</div>", etree.HTMLParser(huge_tree=True))
    words = re.findall(r"\w+", " ".join(source.itertext()))
    for index, word in enumerate(words):
        if (at := text.find(word, at)) < 0:
            return words[index:]
        at += len(word)
    return []
