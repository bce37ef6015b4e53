"""What is particular to a site, read from a folder of files in the FiveFilters format."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ada_url import idna_to_ascii
from w3lib.encoding import html_to_unicode

from pagetext_common.errors import SetupError

_XPATHS = {"body", "title", "author", "date", "strip", "strip_attr"}
_HINTED = ("body", "title", "author", "date", "strip", "strip_id_or_class")
_TEST_URL = re.compile(r"^\s*test_url\s*:", re.MULTILINE)
_SMALLEST_COLLECTION = 100
_SUBSTRINGS = {"strip_id_or_class", "strip_image_src"}
_LINKS = {"next_page_link", "single_page_link"}
_UNSUPPORTED = re.compile(
    r"test_\w+|login_\w+|requires_login|not_logged_in_xpath|tidy|parser|wrap_in|move_into|dissolve|footnotes"
    r"|insert_detected_image|convert_double_br_tags|native_ad_clue|skip_json_ld|autodetect_next_page|strip_comments"
    r"|src_lazy_load_attr|post_strip_attr|single_page_link_in_feed"
)
_LINE = re.compile(r"(\w+)\s*(?:\((.*?)\))?\s*:\s*(.*)")
_HOST = re.compile(r"\.?[a-z0-9][a-z0-9_.-]*")
_HEADER = re.compile(r"[\w-]+: [ -~]+", re.ASCII)
# These steer the connection, or decide which bytes of the page come back.
_RESERVED_HEADER = re.compile(
    r"host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|expect|range|accept-encoding|forwarded"
    r"|alt-used|http2-settings|(?:content|if|proxy|x-forwarded)-.*"
)
_CRAWLER = re.compile(r"User-Agent: .*(?:bot\b|spider|crawler|slurp|mediapartners|facebookexternalhit)", re.IGNORECASE)
# Pages are parsed without the table of ids that XPath's id() consults.
_ID_CALL = re.compile(r"""(^|[|(])\s*id\(\s*("[^"]*"|'[^']*')\s*\)""")


class Link(NamedTuple):
    xpath: str
    condition: str | None = None


class Line(NamedTuple):
    """As written, for `pagetext explain`."""

    place: str
    directive: str
    value: str


@dataclass(frozen=True, slots=True)
class Rule:
    """One site's directives, each in the order of its lines."""

    body: tuple[str, ...] = ()
    title: tuple[str, ...] = ()
    author: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    strip: tuple[str, ...] = ()
    strip_id_or_class: tuple[str, ...] = ()
    strip_image_src: tuple[str, ...] = ()
    next_page_link: tuple[Link, ...] = ()
    single_page_link: tuple[Link, ...] = ()
    replacements: tuple[tuple[str, str], ...] = ()
    headers: tuple[str, ...] = ()
    """Lines of "Name: value" that are safe to send."""
    inherits: bool = True
    """Whether global.txt applies too."""
    prune: bool | None = None
    """Whether furniture is taken out of the body. It is, unless a rule says no."""
    hints: tuple[tuple[str, str], ...] = ()
    """The directive and value of a public rule's lines that say what is where, since they may be years old."""
    lines: tuple[Line, ...] = field(default=(), repr=False, compare=False)

    def as_hints(self) -> "Rule":
        hints = tuple((name, expression) for name in _HINTED for expression in getattr(self, name))
        return replace(self, body=(), title=(), author=(), date=(), strip=(), strip_id_or_class=(), hints=hints)

    def hinted(self) -> "Rule":
        """The hints, as a rule of their own."""
        values: dict[str, Any] = {each: tuple(value for name, value in self.hints if name == each) for each in _HINTED}
        return Rule(**values)

    def then(self, other: "Rule") -> "Rule":
        """Both rules as one, in which this one goes first and keeps its headers."""
        names = (each.name for each in fields(self) if each.name not in ("inherits", "prune"))
        joined = replace(self, **{name: getattr(self, name) + getattr(other, name) for name in names})
        headers = {line.partition(":")[0].lower(): line for line in other.headers + self.headers}
        return replace(joined, headers=tuple(headers.values()), prune=other.prune if self.prune is None else self.prune)


@dataclass(frozen=True, slots=True)
class SiteRules:
    _folders: Sequence[Mapping[str, Rule]] = field(default=(), repr=False)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, *folders: Path) -> "SiteRules":
        warnings: list[str] = []
        return cls([_read_folder(folder, warnings) for folder in folders], warnings)

    def for_host(self, host: str) -> Rule:
        host = host.lower()
        bare = host.removeprefix("www.")
        wildcards = (bare[dot:] for dot, character in enumerate(bare) if character == ".")
        rule, shared = self._first(host, bare, *wildcards) or Rule(), self._first("global")
        return rule.then(shared) if rule.inherits and shared else rule

    def crawler_warning(self) -> str | None:
        sites = {site: rule for folder in reversed(self._folders) for site, rule in folder.items()}
        posing = sorted(site for site, rule in sites.items() if any(map(_CRAWLER.match, rule.headers)))
        advice = "A site may forbid this, or block the server for it. Remove their http_header(user-agent) lines."
        return f"These rules pose as a search engine's crawler: {', '.join(posing)}. {advice}" if posing else None

    def _first(self, *names: str) -> Rule | None:
        return next((folder[name] for folder in self._folders for name in names if name in folder), None)


def _read_folder(folder: Path, warnings: list[str]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    files = dict(_files(folder))
    public = _public(files)
    for name, text in files.items():
        site = idna_to_ascii(name[:-4].strip().lower()).decode()
        if not _HOST.fullmatch(site):
            warnings.append(f"{name}:1: the file is not named for a host, as example.com.txt is")
            continue
        draft = _RuleDraft()
        rule = draft.read(name, text).as_hints() if name in public else draft.read(name, text)
        warnings += (f"{name}:{number}: {cause}" for number, cause in sorted(draft.mistakes))
        rules[site] = rules[site].then(rule) if site in rules else rule
    return rules


def _public(files: Mapping[str, str]) -> set[str]:
    """The files of the public collection, which asks each for a test_url. An operator may add others among them."""
    tested = {name for name, text in files.items() if _TEST_URL.search(text)}
    return tested | {"global.txt"} if len(tested) >= _SMALLEST_COLLECTION else set()


def _files(folder: Path) -> Iterator[tuple[str, str]]:
    try:
        for name in sorted(path.name for path in folder.iterdir()):
            lower = name.lower()
            # macOS writes a "._" twin beside each file that it copies to another file system.
            if lower.endswith(".txt") and lower not in ("license.txt", "readme.txt") and not lower.startswith("._"):
                yield name, html_to_unicode("text/plain; charset=utf-8", (folder / name).read_bytes())[1]
    except OSError as error:
        raise SetupError(f"PAGETEXT_SITE_RULES: cannot read {error.filename or folder}: {error.strerror}.") from None


class _RuleDraft:
    """One file's rule, while its lines are read."""

    def __init__(self) -> None:
        self.mistakes: list[tuple[int, str]] = []
        self._lists: defaultdict[str, list[Any]] = defaultdict(list)
        self._headers: dict[str, str] = {}
        self._inherits = True
        self._prune: bool | None = None
        self._finds: dict[int, str] = {}
        self._replaces: dict[int, str] = {}
        self._last_links: list[Link] = []

    def read(self, file: str, text: str) -> Rule:
        for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
            if line and not line.startswith("#"):
                try:
                    name, argument, value = _split(line)
                    self._take(number, name, argument, value)
                    if not _UNSUPPORTED.fullmatch(name):
                        self._lists["lines"].append(Line(f"{file}:{number}", name, argument or value))
                except ValueError as error:
                    self.mistakes.append((number, str(error)))
        self._lists["replacements"] = list(self._pairs())
        values: dict[str, Any] = {name: tuple(items) for name, items in self._lists.items()}
        return Rule(**values, headers=tuple(self._headers.values()), inherits=self._inherits, prune=self._prune)

    def _take(self, number: int, name: str, argument: str | None, value: str) -> None:
        match name, argument:
            case "find_string", None:
                self._finds[number] = value
            case "replace_string", _:
                if argument is not None:
                    self._finds[number] = argument
                self._replaces[number] = value
            case "http_header", str(header):
                self._headers[header.strip().lower()] = _header(header.strip(), value)
            case "autodetect_on_failure", None:
                self._inherits = value.lower() in ("yes", "true")
            case "prune", None:
                if value.lower() not in ("yes", "true", "no", "false"):
                    raise ValueError("prune must be yes or no")
                self._prune = value.lower() in ("yes", "true")
            case "if_page_contains", None:
                if not self._last_links:
                    raise ValueError("if_page_contains follows no single_page_link or next_page_link")
                # A link whose condition does not compile goes with it, or it would be followed on every page.
                links, self._last_links = self._last_links, []
                links.append(Link(links.pop().xpath, xpath(value)))
            case _, None if name in _LINKS:
                self._last_links = []
                self._lists[name].append(Link(xpath(value)))
                self._last_links = self._lists[name]
            case _, None if name in _XPATHS:
                self._lists["strip" if name == "strip_attr" else name].append(xpath(value))
            case _, None if name in _SUBSTRINGS:
                if not (substring := value.strip("'\"")):
                    raise ValueError(f"{name} has no value")
                self._lists[name].append(substring)
            case _ if not _UNSUPPORTED.fullmatch(name):
                raise ValueError(f"unknown directive {name if argument is None else f'{name}({argument})'}")

    def _pairs(self) -> Iterator[tuple[str, str]]:
        finds, replaces = self._finds, self._replaces
        if len(finds) == len(replaces):
            pairs = list(zip(finds, replaces, strict=True))
        else:
            # A missing line would shift every later pair, so only neighbours are trusted.
            lines = sorted([(number, "find") for number in finds] + [(number, "replace") for number in replaces])
            pairs = [(a, b) for (a, first), (b, second) in pairwise(lines) if (first, second) == ("find", "replace")]
        for find, replacement in pairs:
            old, new = finds.pop(find), replaces.pop(replacement)
            if old:
                yield old, new
            else:
                self.mistakes.append((find, "the string to find is empty"))
        self.mistakes += ((number, "find_string has no replace_string") for number in finds)
        self.mistakes += ((number, "replace_string has no find_string") for number in replaces)


def _split(line: str) -> tuple[str, str | None, str]:
    if "\ufffd" in line:
        raise ValueError("the line is not UTF-8; save the file as UTF-8")
    if not (parts := _LINE.fullmatch(line)):
        raise ValueError('the line is not "directive: value"')
    return parts[1].lower(), parts[2], parts[3]


def _header(name: str, value: str) -> str:
    if _RESERVED_HEADER.fullmatch(name.lower()):
        raise ValueError(f"a rule may not set the {name} header")
    if not _HEADER.fullmatch(line := f"{name.title()}: {value}") or ":" in name:
        raise ValueError("a header needs a plain name, and a value in printable ASCII")
    return line


def xpath(value: str) -> str:
    # Imported late: a serving process without rules has no use for lxml.
    from lxml import etree

    expression = _ID_CALL.sub(r"\1//*[@id=\2]", value)
    try:
        etree.XPath(expression, regexp=False)
    except (etree.XPathError, ValueError):
        raise ValueError(f"the XPath does not compile: {value!r}") from None
    return expression
