"""Give every picture a plain <img src>, and every caption a <figcaption>."""

import re
from itertools import islice, takewhile

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.diagrams import DIAGRAM
from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, holds, short_text

_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-lazy", "data-original-src", "data-orig-src", "data-url"),
    *("data-actualsrc", "data-echo", "data-hi-res-src", "data-full-src", "data-img-src", "data-image", "data-cfsrc"),
)
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|\s+(?:(\d{1,6}(?:\.\d+)?)([wx]))?[^,]*|$)")
_PICTURE_FILE = re.compile(r"\S+\.(?:jpe?g|png|webp|gif|avif)(?:[?#]\S*)?", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"(?:^|[/_.-])(?:blank|spacer|placeholder|pixel|transparent|loading|lazy(?:load)?|fallback|grey|1x1)[^/]{0,20}$",
    re.IGNORECASE,
)
_BACKGROUND = re.compile(r"background(?:-image)?: ?url\([\"']?((?!data:)[^\"')]+)")
_FIGURE_CONTENT = frozenset(("img", "iframe", "video", "audio", "table", "pre", "blockquote"))
_EMOJI = re.compile(
    "(?:[#*0-9]\ufe0f?\u20e3|[\u200d\u203c-\u2bff\ufe0f\U0001f000-\U0001faff\U000e0020-\U000e007f]){1,12}"
)
_WIDEST_USEFUL = 2000
_LONGEST_CAPTION = 600


def resolve_images(page: Page) -> None:
    """Custom elements become pictures, a picture of an emoji becomes its character, and lazy ones get their source."""
    custom = (tag for tag in page.index.tags if tag == "amp-anim" or tag.endswith(("-img", "-image")))
    for element in page.tagged(*custom):
        if _source(element) and not holds(element, "img"):
            element.tag = "img"
    for image in page.tagged("img"):
        if _EMOJI.fullmatch(alt := image.get("alt", "")):
            become(image, "span", alt)
        if image.tag != "img" or DIAGRAM in image.attrib:
            continue
        source = _source(image)
        if source is None or _PLACEHOLDER.search(source[-60:]):
            picture = next((parent for parent in ancestors(image, 8) if parent.tag == "picture"), None)
            source = next(filter(None, map(_source, picture.iter("source"))), source) if picture is not None else source
        sides = {name: side for name in ("width", "height") if (side := image.get(name))}
        slivers = [name for name, side in sides.items() if side in ("0", "1")]
        if len(slivers) == 2 and sides["width"] == "0" and image.get("srcset"):
            del image.attrib["width"]  # A style sheet sizes it.
            slivers, sides["width"] = ["height"], ""
        twins = (image.getnext(), image.getprevious())
        if source and _PLACEHOLDER.search(source[-60:]) and any(t is not None and t.tag == "img" for t in twins):
            source = None
        # A height of 0 beside a real width is for a script to fill in. A pixel or a drawn line is no picture.
        if source is None or (slivers and (slivers != ["height"] or sides["height"] == "1" or len(sides) == 1)):
            page.drop(image)
        else:
            image.set("src", source)
            if slivers:
                del image.attrib["height"]


def unwrap_noscript(page: Page) -> None:
    """It holds a real image, a whole page for crawlers, or a plea to turn scripts on."""
    for noscript in page.tagged("noscript"):
        text = short_text(noscript, 600)
        if text is None:
            noscript.tag = "div"
        elif text or not holds(noscript, "img", "iframe") or _follows_image(noscript):
            page.drop(noscript)
        else:
            noscript.tag = "span"
            _drop_previews(page, noscript)


def fill_empty_figures(page: Page) -> None:
    """A script or a style sheet would draw the picture, from an address in some attribute."""
    for figure in page.tagged("figure", "picture"):
        parts = list(islice(figure.iter(), 30))
        if len(parts) == 30 or any(part.tag in _FIGURE_CONTENT for part in parts):
            continue
        shown = takewhile(lambda part: part.tag != "figcaption", parts)
        if source := next(filter(None, map(_drawn_source, shown)), None):
            figure.insert(0, figure.makeelement("img", {"src": source}))


def _drawn_source(element: HtmlElement) -> str | None:
    if background := _BACKGROUND.search(element.get("style", "")[:2000]):
        return background[1]
    files = (value for value in element.values() if "/" in value and _PICTURE_FILE.fullmatch(value[:2000]))
    return next(filter(None, (_best_candidate(element.get(name, "")) for name in _SOURCE_SETS)), next(files, None))


def name_captions(page: Page) -> None:
    """Known by their class; or as any short text beside a picture in a figure."""
    for caption in page.classed_like("caption", "credit", "cutline", "bildunterschrift", "legende"):
        text = short_text(caption, _LONGEST_CAPTION)
        if not text or caption.tag in ("figcaption", "caption", "td", "li") or holds(caption, "img"):
            continue
        for parent in ancestors(caption, 4):
            if parent.tag == "figcaption" or short_text(parent, 2 * len(text) + 100) is None:
                break
            if holds(parent, "img"):
                caption.tag = "figcaption"
                if parent.tag in ("div", "span", "p", "dl") and all(a.tag != "figure" for a in ancestors(parent, 4)):
                    parent.tag = "figure"
                break
    for figure in page.tagged("figure"):
        parts = list(islice(figure.iter("img", "figcaption", "pre", "table", "blockquote", "figure"), 1, 5))
        if parts and all(part.tag == "img" for part in parts) and short_text(figure, _LONGEST_CAPTION):
            holder = figure[0] if len(figure) == 1 else figure
            for child in holder:
                if child.tag in ("p", "div", "span", "small", "cite") and not holds(child, "img"):
                    child.tag = "figcaption"


def _follows_image(noscript: HtmlElement) -> bool:
    """Whether the lazy twin of its image has already been given a source."""
    twins = (noscript.getprevious(), noscript.getnext())
    return any(twin is not None and twin.tag in ("img", "picture") and holds(twin, "img") for twin in twins)


def _drop_previews(page: Page, noscript: HtmlElement) -> None:
    """A blurred stand-in sits just before the real picture, with the same description and size."""
    looks = {_look(image) for image in noscript.iter("img") if image.get("alt") or image.get("width")}
    for sibling in islice(noscript.itersiblings(preceding=True), 2):
        nearby = list(islice(sibling.iter("img"), 2))
        if sibling.tag != "span" and len(nearby) == 1 and _look(nearby[0]) in looks:
            page.drop(nearby[0])


def _look(image: HtmlElement) -> tuple[str | None, ...]:
    return image.get("alt"), image.get("width"), image.get("height")


def _source(image: HtmlElement) -> str | None:
    attributes = dict(image.items())
    for name in filter(attributes.__contains__, _LAZY_SOURCES):
        value = attributes[name].strip()
        if ("/" in value and not value.startswith("data:") and "{" not in value) or _PICTURE_FILE.fullmatch(value):
            return value
    source = attributes.get("src", "").strip()
    stand_in = source.startswith("data:") or _PLACEHOLDER.search(source[-60:])
    if source and not stand_in and not any(name in attributes for name in _SOURCE_SETS[:2]):
        return source
    for name in filter(attributes.__contains__, _SOURCE_SETS):
        if best := _best_candidate(attributes[name]):
            return best
    for name, value in attributes.items():
        if name.startswith("data-") and _PICTURE_FILE.fullmatch(value[:2000]):
            return value
    # A picture small enough to be a blurred preview is one.
    real = len(source) > 2000 if source.startswith("data:") else not stand_in or _PICTURE_FILE.fullmatch(source)
    return source if source and real and not (stand_in and source.endswith(".gif")) else None


def _best_candidate(source_set: str) -> str | None:
    widths = {
        address: float(size or 1) * (1 if unit == "w" else 800)
        for address, size, unit in _CANDIDATE.findall(source_set[:8000])
        if not address.startswith("data:")
    }
    return max(widths, key=lambda a: widths[a] if widths[a] <= _WIDEST_USEFUL else -widths[a], default=None)
