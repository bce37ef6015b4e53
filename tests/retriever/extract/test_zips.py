"""Zip files that are too large, encrypted, damaged or of another sort."""

import random
import struct
import zipfile

import pytest

from pagetext_common.errors import PageError
from pagetext_retriever.model.kinds import OLE_START
from pagetext_retriever.model.reader_settings import ReaderSettings
from tests.support.zips import article_of, chapter, docx, epub, para, part, zipped

LIMIT = 100_000
FLAGS, CRC, PACKED_SIZE, SIZE = 8, 16, 20, 24
WORDS = docx(para("Words"))
LARGE = docx(para("a" * 30 * LIMIT))
CHARTS = para('<w:r><w:drawing><a:chart r:id="c"/></w:drawing></w:r>') * 20


def verdict(file):
    try:
        return article_of(file, settings=ReaderSettings(max_pdf_bytes=LIMIT)).text
    except PageError as error:
        return error.failure.code.value


def declaring(file, field, value):
    """Changes what the list of members says of the first."""
    at = file.index(b"PK\1\2") + field
    return file[:at] + struct.pack("<H" if field == FLAGS else "<I", value) + file[at + (2 if field == FLAGS else 4) :]


def encrypting(name):
    listed = f'<encryption><CipherReference URI="OPS/{name}"/></encryption>'
    return epub({"a.xhtml": chapter("Words")}, files={"META-INF/encryption.xml": listed})


CASES = {
    "large": (LARGE, "too_large"),
    "large, and said to be small": (declaring(LARGE, SIZE, 100), "too_large"),
    "one part read many times": (docx(CHARTS, {"c": "c.xml"}, {"word/c.xml": part("c", " " * 9000)}), "too_large"),
    "one chapter named many times": (epub({"a.xhtml": chapter("Words" + " " * 9000)}, spine=[0] * 999), "Words"),
    "overlapping members": (declaring(WORDS, PACKED_SIZE, len(WORDS)), "unreadable"),
    "bzip2": (zipped({"word/document.xml": part("w:document", para("Words"))}, zipfile.ZIP_BZIP2), "unreadable"),
    "cut short": (WORDS[:-30], "unreadable"),
    "bad checksum": (declaring(WORDS, CRC, 1), "unreadable"),
    "broken XML": (docx("<w:p>"), "unreadable"),
    "nested too deep": (docx("<w:sdt>" * 999 + "</w:sdt>" * 999), "unreadable"),
    "no main part": (zipped({"word/styles.xml": "<a/>"}), "unreadable"),
    "no chapter": (epub({"a.xhtml": None}), "unreadable"),
    "zip password": (declaring(WORDS, FLAGS, 1), "unreadable"),
    "Word password": (OLE_START + "EncryptedPackage".encode("utf-16-le"), "unreadable"),
    "DRM": (encrypting("a.xhtml"), "unreadable"),
    "unlisted DRM": (epub({"a.xhtml": random.Random(1).randbytes(2000)}), "unreadable"),
    "obfuscated font": (encrypting("a.otf"), "Words"),
    "old Word file": (OLE_START + "WordDocument".encode("utf-16-le"), "unsupported_type"),
    "binary workbook": (zipped({"[Content_Types].xml": "", "xl/workbook.bin": ""}), "unsupported_type"),
    "OpenDocument": (zipped({"mimetype": "", "META-INF/manifest.xml": "", "content.xml": ""}), "unsupported_type"),
}


@pytest.mark.parametrize("name", CASES)
def test_each_file_gets_its_verdict(name):
    file, expected = CASES[name]
    assert verdict(file) == expected


def test_very_many_members_are_too_large():
    assert verdict(zipped(dict.fromkeys(map(str, range(20_001)), ""), zipfile.ZIP_STORED)) == "too_large"


@pytest.mark.parametrize("file", [WORDS, epub({"a.xhtml": chapter("Words")})], ids=["docx", "epub"])
def test_no_damaged_byte_is_an_internal_error_or_changes_the_text(file):
    verdicts = {verdict(file[:at] + bytes([file[at] ^ 0x81]) + file[at + 1 :]) for at in range(len(file))}
    assert {"Words", "unreadable"} <= verdicts <= {"Words", "unreadable", "too_large", "unsupported_type"}


def test_entities_that_multiply_are_not_expanded():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    prolog = f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]>'
    assert verdict(docx(para("&e9;"), prolog=prolog)) == "unreadable"
    assert verdict(epub({"a.xhtml": "a"}, '<dc:title id="&e9;"/>', prolog=prolog)) == "unreadable"
    assert verdict(epub({"a.xhtml": chapter("&e9;", prolog=prolog)})) == "&e9;"
