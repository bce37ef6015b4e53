"""The properties of a file, which are often only what its software filled in."""

import re

_JUNK_TITLE = re.compile(
    r"""^microsoft\ (?:office\ )?\w+\ -\  | ^[a-z]:\\ | ^(?:https?|file):/ | ^\S*_\S*$ | ^[\W\d]*$
    | \.(?:docx?|rtf|od[tpsg]|pdf|e?ps|dvi|tex|txt|md|html?|pptx?|xlsx?|indd|qx[dp]|pages|cdr|pmd|tiff?|jpe?g|png)$
    | ^\W*(?:untitled(?:\ \w+)?|unknown|unspecified|anonymous|none|(?:no\ )?title|(?:new\ )?do[ck]ument|slide|layout
        |print|main|draft|word\ document|(?:powerpoint\ )?presentation|unbenannt|sans\ titre|sin\ título)[\W\d]*$""",
    re.IGNORECASE | re.VERBOSE,
)
_JUNK_AUTHOR = re.compile(
    r"""^\W*(?:anonymous|unknown|unspecified|none|author|owner|default|guest|admin\w*|root|pc|hp|dell|lenovo|python-docx
        |openpyxl|apache\ poi
        |(?:[\w ]+\ )?(?:user|customer)|benutzer|usuario|utilisateur)\W*$ | [\d_@\\] | ^\W*$""",
    re.IGNORECASE | re.VERBOSE,
)


def is_junk_title(title: str) -> bool:
    return len(title) > 300 or bool(_JUNK_TITLE.search(title))


def authors_in(field: str) -> list[str]:
    names: list[str] = []
    for part in field[:2000].split(";"):
        pieces = [piece.strip() for piece in re.split(r",? (?:and|&) |,", part)]
        # "Doe, Jane" and "Parks and Gardens" are each one name.
        names += pieces if all(" " in piece for piece in pieces) else [part.strip()]
    return [name for name in dict.fromkeys(names) if not _JUNK_AUTHOR.search(name)]
