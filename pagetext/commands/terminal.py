"""Escapes terminal control characters in a page's text. The escapes are JSON's, so JSON stays JSON."""

import re
import sys

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
_IN_TEXT = re.compile(f"[{_CONTROLS}]")
# In a report, a line break or a change of direction could also forge a line.
_IN_A_LINE = re.compile(f"[{_CONTROLS}\t\n\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def as_text(text: str) -> str:
    return _IN_TEXT.sub(_escape, text.replace("\r\n", "\n"))


def as_line(text: str) -> str:
    return _IN_A_LINE.sub(_escape, text)


def warn(line: str) -> None:
    from tqdm import tqdm  # --help loads this module, and need not wait for it.

    tqdm.write(as_line(line), file=sys.stderr)
