"""Pages with nothing to read, and those whose scripts might draw more."""

from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.judge.notices import SCRIPT
from pagetext_retriever.extract.html.judge.signs import Signs

_LONGEST_SHELL, _THIN, _THIN_BESIDE_MOUNT = 300, 500, 1500


def is_thin(signs: Signs, text: str) -> bool:
    return len(text) < _THIN_BESIDE_MOUNT and signs.has_scripts and (len(text) < _THIN or signs.has_mount)


def is_empty(signs: Signs, body: Body) -> bool:
    if body.is_outskirts or len(body.text) > _LONGEST_SHELL:
        return body.is_outskirts
    lines = [line for line in body.text.splitlines() if any(map(str.isalnum, line))]
    if signs.has_scripts:
        lines = [line for line in lines if line != signs.headline or len(line) > 150]
    own = [line for line in lines if not _waits_for_script(signs, line)]
    if len(own) < len(lines):
        return sum(map(len, own)) <= 30
    if body.has_media or not own:
        return not body.has_media
    if signs.in_article or not (signs.has_scripts and signs.has_mount):
        return False
    # With no headline, a line or two around an empty mount point are the page's frame.
    prose = signs.index.root.iter("h1", "h2", "p", "pre")
    is_all_frame = all(next(each.iterancestors("header", "footer", "nav"), None) is not None for each in prose)
    return is_all_frame or (not signs.headline and len(own) < 4)


def _waits_for_script(signs: Signs, line: str) -> bool:
    """A post may speak of JavaScript or of loading too, but hardly begins with that."""
    if signs.in_article and not (SCRIPT.touches(line[:12]) or SCRIPT.said_in(line[:40])):
        return False
    return bool(SCRIPT.said_in(line)) or (signs.has_scripts and len(line) < 40 and SCRIPT.touches(line))
