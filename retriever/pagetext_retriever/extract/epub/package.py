"""What a book says of itself: its metadata, the order of its chapters, and what is encrypted."""

from pagetext_common.article import Metadata
from pagetext_retriever.extract.html.metadata.dates import parse_date
from pagetext_retriever.extract.html.metadata.language import language_tag
from pagetext_retriever.extract.zipped import Element, parse_xml, text_of
from pagetext_retriever.extract.zips import Archive, member_at

_OPF = "{http://www.idpf.org/2007/opf}"


class Package:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        listed = [member_at(file.get("full-path", "")) for file in self._listed("container", "rootfile")]
        found = [*listed, *(name for name in archive.members if name.endswith(".opf"))]
        path = next((name for name in found if name in archive.members), "")
        self._root = parse_xml(archive.read(path))
        items = [(item, member_at(item.get("href", ""), path)) for item in self._root.iter("{*}item")]
        names = {item.get("id"): name for item, name in items}
        self.media_types = {name: item.get("media-type", "") for item, name in items}
        # An item in a format that not every reader knows names a page to show in its place.
        fallbacks = {name: names.get(item.get("fallback", ""), "") for item, name in items if not self.is_page(name)}
        spine = (names.get(key := each.get("idref", ""), key) for each in self._root.iter("{*}itemref"))
        self.spine = [fallbacks.get(name) or name for name in spine]
        self.encrypted = {member_at(each.get("URI", "")) for each in self._listed("encryption", "CipherReference")}
        """Obfuscated fonts are among these, so only a chapter here means DRM."""

    def is_page(self, name: str) -> bool:
        return "html" in self.media_types.get(name, "") and name in self._archive.members

    def describe(self, url: str) -> Metadata:
        titles = self._said("title", "title-type", "main")
        dates = self._said("date", "event", "publication")
        creators = self._said("creator", "role", "aut")
        return Metadata(
            url=url,
            kind="epub",
            title=next(iter(titles), None),
            authors=[name for name in dict.fromkeys(creators) if name.lower() != "unknown"],
            published=next(filter(None, map(parse_date, dates)), None),
            language=next(filter(None, map(language_tag, self._said("language"))), None),
        )

    def _said(self, field: str, quality: str = "role", wanted: str = "") -> list[str]:
        """The field's values, less those that are marked as another sort, such as an illustrator, if any are left."""
        metas = (meta for meta in self._root.iter("{*}meta") if meta.get("property") == quality)
        refined = {(meta.get("refines", ""), text_of(meta)) for meta in metas}
        marked = {target for target, _ in refined}

        def is_wanted(element: Element) -> bool:
            target = "#" + element.get("id", "")
            return (target, wanted) in refined if target in marked else element.get(_OPF + quality, wanted) == wanted

        elements = [each for each in self._root.iter(f"{{*}}{field}", f"{{*}}{field.title()}") if text_of(each)]
        return [text_of(each) for each in list(filter(is_wanted, elements)) or elements]

    def _listed(self, file: str, tag: str) -> list[Element]:
        name = f"meta-inf/{file}.xml"
        return list(parse_xml(self._archive.read(name)).iter(f"{{*}}{tag}")) if name in self._archive.members else []
