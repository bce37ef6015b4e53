"""A PowerPoint file as an article: a heading for each slide, then its shapes and its notes."""

from pagetext_retriever.extract.docx.parts import R, WordPart, is_on
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.office_properties import described
from pagetext_retriever.extract.slides.slide import Slide, Templates
from pagetext_retriever.extract.zipped import with_pictures
from pagetext_retriever.extract.zips import Archive


def read(reading: Reading) -> Draft:
    package = WordPart(archive := Archive(reading), "")
    deck = package.related("officeDocument", "ppt/presentation.xml")
    metadata = described(package, reading.document.url, "slides")
    html, templates = [], Templates()
    for count, listed in enumerate(deck.read().iterfind("{*}sldIdLst/{*}sldId"), 1):
        if not (part := deck.inside(listed.get(R + "id"))).exists:
            metadata.incomplete = True
            html.append("<p>[Missing slide]</p>")
        elif is_on((root := part.read()).get("show", "1")):
            slide = Slide(part, root, templates)
            # The properties often keep the title of the template, or of the talk that this one was copied from.
            metadata.title = (count == 1 and slide.title) or metadata.title
            html.append(slide.written(count))
        else:
            html.append("<p>[Hidden slide]</p>")
    return Draft(metadata, with_pictures("".join(html), archive))
