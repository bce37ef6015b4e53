"""The nginx templates, and the one function that renders them."""

import re
from importlib.resources import files
from pathlib import Path
from string import Template


class _Template(Template):
    delimiter = "@"  # `$` is nginx's own.


class Lines(str):
    """Directives that were already rendered."""


# nginx expands variables even inside quotes and has no escape for `$`, so other text is refused.
_PLAIN = re.compile(r"[\w./:\[\]+=~,@-]*", re.ASCII)


def render(name: str, **values: str | int | Path) -> Lines:
    for key, value in values.items():
        if not isinstance(value, Lines) and not _PLAIN.fullmatch(str(value)):
            raise ValueError(f"{key} holds characters that cannot be written in an nginx configuration")
    return Lines(_Template(files(__name__).joinpath(f"{name}.conf").read_text()).substitute(values))
