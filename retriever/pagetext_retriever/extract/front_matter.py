"""The YAML or TOML front matter of a Markdown file."""

import re
import tomllib
from dataclasses import dataclass, field

import yaml

LONGEST = 50_000
_FENCED = re.compile(rf"\s*(---|\+\+\+) *\r?\n([\w-]+ *[:=].{{0,{LONGEST}}}?)\r?\n\1 *(?:\r?\n|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class FrontMatter:
    fields: dict[str, object] = field(default_factory=dict)
    end: int = 0
    """Where the body starts. Front matter that cannot be parsed is part of the body."""

    def texts(self, *names: str) -> list[str]:
        """The value or the items of each field."""
        values = (self.fields.get(name) for name in names)
        items = (item for value in values for item in (value if isinstance(value, list) else [value]))
        return [str(item).strip() for item in items if item and not isinstance(item, list | dict)]

    def text(self, *names: str) -> str:
        return next(iter(self.texts(*names)), "")


def front_matter_of(text: str) -> FrontMatter:
    if not (fenced := _FENCED.match(text)):
        return FrontMatter()
    try:
        # This loader builds only strings, lists and mappings, so a title such as `No` or `1.10` stays as written.
        fields = tomllib.loads(fenced[2]) if fenced[1] == "+++" else yaml.load(fenced[2], yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        return FrontMatter()
    if not isinstance(fields, dict):
        return FrontMatter()
    return FrontMatter({name.lower(): value for name, value in fields.items()}, fenced.end())
