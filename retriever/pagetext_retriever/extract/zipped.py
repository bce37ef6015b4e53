"""The XML and the pictures inside a zip file."""

import re
from functools import cache
from html.entities import name2codepoint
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
        raise MemoryError if error.code == etree.ErrorTypes.ERR_NO_MEMORY else damaged() from None
    if next(root.iter(etree.Entity), None) is not None:
        raise PageError(Code.UNREADABLE, "The file's XML uses entities, which are never loaded. Save it again.")
    return root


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
