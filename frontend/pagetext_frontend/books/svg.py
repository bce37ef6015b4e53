"""A cleaned SVG picture, made valid: EPUB forbids references that lead nowhere, which browsers pass over."""

import re

from lxml import etree

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "http://www.w3.org/1999/xlink"
_REFERENCE = re.compile(r"""url\(\s*['"]?#([^'")]*)['"]?\s*\)""")


def valid_svg(content: bytes) -> bytes | None:
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        return None
    if root.tag != f"{_SVG}svg":
        return None
    names: dict[str, str] = {}
    elements = list(root.iter(etree.Element))
    for element in elements:
        if (name := element.attrib.pop("id", None)) and name not in names:
            names[name] = f"i{len(names)}"
            element.set("id", names[name])
    for element in elements:
        for attribute, value in element.items():
            if attribute.endswith("href"):
                del element.attrib[attribute]
                if value[1:] in names:
                    element.set(f"{{{_XLINK}}}href", f"#{names[value[1:]]}")
            elif "url(" in value:
                element.set(
                    attribute, _REFERENCE.sub(lambda m: f"url(#{names[m[1]]})" if m[1] in names else "none", value)
                )
    etree.cleanup_namespaces(root, top_nsmap={"xlink": _XLINK})
    return etree.tostring(root, encoding="utf-8")
