"""The XML and the pictures inside a zip file."""

import re
from collections.abc import Iterator
from functools import cache
from html.entities import name2codepoint
from io import BytesIO
from urllib.parse import quote

from lxml import etree

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.document.pictures import LARGEST
from pagetext_retriever.extract.own_pictures import INSIDE, with_own_pictures
from pagetext_retriever.extract.zips import Archive, damaged, member_at

Element = etree._Element

_ENTITY = re.compile(rb"&(?!amp;|lt;|gt;|quot;)(\w{2,8});")


def parse_xml(source: bytes) -> Element:
    """HTML's named characters are understood. No other entity is expanded, and no DTD is loaded."""
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        root = etree.fromstring(_ENTITY.sub(_numbered, source).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise _failure(error) from None
    _refuse_entities(root)
    return root


def stream_xml(source: bytes, tag: str) -> Iterator[Element]:
    """Each element of this tag, emptied after its turn. A large sheet's whole tree would not fit in memory."""
    events = etree.iterparse(
        BytesIO(source.lstrip()), tag=tag, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    try:
        for _, element in events:
            _refuse_entities(element)
            yield element
            element.clear()
    except etree.XMLSyntaxError as error:
        raise _failure(error) from None


def _failure(error: etree.XMLSyntaxError) -> Exception:
    return MemoryError() if error.code == etree.ErrorTypes.ERR_NO_MEMORY else damaged()


def _refuse_entities(element: Element) -> None:
    if next(element.iter(etree.Entity), None) is not None:
        raise PageError(Code.UNREADABLE, "The file's XML uses entities, which are never loaded. Save it again.")


def _numbered(entity: re.Match[bytes]) -> bytes:
    return b"&#%d;" % code if (code := name2codepoint.get(entity[1].decode())) else entity[0]


def text_of(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def address_of(member: str) -> str:
    return INSIDE + quote(member)


def with_pictures(html: str, archive: Archive) -> str:
    """Puts each picture in the place of its `address_of`."""

    @cache
    def picture(name: str) -> bytes | None:
        member = archive.members.get(name)
        return archive.read(name) if member and member.file_size <= LARGEST else None

    return with_own_pictures(
        html, lambda address: picture(member_at(address[len(INSIDE) :])) if address.startswith(INSIDE) else None
    )
