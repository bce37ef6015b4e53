"""Opens and checks EPUB books."""

import io
import json
import re
import shutil
import subprocess
from zipfile import ZipFile, is_zipfile

from lxml import etree, html


class Book:
    def __init__(self, content):
        self.content = content
        self.archive = ZipFile(io.BytesIO(content))
        self.package = self.parsed("package.opf")
        files = [item.get("idref") for item in self.package.iterfind(".//{*}itemref")]
        self.chapters = [self.parsed(file) for file in files if file != "nav.xhtml"]
        self.titles = [chapter.findtext(".//{*}h1") for chapter in self.chapters]
        self.pictures = [self.archive.read(name) for name in self.archive.namelist() if "/pictures/" in name]

    def parsed(self, file):
        return etree.fromstring(self.archive.read(f"EPUB/{file}"), etree.XMLParser(huge_tree=True))

    def epubcheck(self, folder):
        """Its errors and warnings."""
        (folder / "book.epub").write_bytes(self.content)
        program = shutil.which("epubcheck")
        # Debian's command is a bare jar, which runs by itself only where binfmt_misc is set up.
        command = ["java", "-XX:TieredStopAtLevel=1", "-Xss8m", "-jar", program] if is_zipfile(program) else [program]
        subprocess.run([*command, "book.epub", "--json", "report.json"], cwd=folder, capture_output=True, check=False)
        messages = json.loads((folder / "report.json").read_bytes())["messages"]
        return [
            (m["severity"], m["message"], m["locations"]) for m in messages if m["severity"] not in ("USAGE", "INFO")
        ]


def text_of(element):
    return "".join(element.itertext())


def links_of(element):
    return {text_of(link): link.get("href") for link in element.iterfind(".//{*}a")}


def lost_words(article, chapter):
    """The first word of the article that the chapter lacks, in order, and those after it."""
    text, at = text_of(chapter.find("{*}body/{*}div")), 0
    source = html.fragment_fromstring(article["html"], "div")
    words = re.findall(r"\w+", " ".join(source.itertext()))
    for index, word in enumerate(words):
        if (at := text.find(word, at)) < 0:
            return words[index:]
        at += len(word)
    return []
