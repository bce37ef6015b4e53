"""The page at /, to try the API from a browser. It is one document, whose CSP lists each script and style."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from string import Template

import falcon
from falcon.asgi import Request, Response

_SCRIPTS = "links tables spellings requests wording viewer revisions results reading feeds commands book page".split()


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _allow(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _assemble() -> tuple[str, str]:
    script = "\n".join(_read(f"{name}.js") for name in _SCRIPTS)
    style, reader_style, reader_script = map(_read, ("page.css", "reader.css", "reader.js"))
    # The reader's frame inherits the page's CSP, and narrows it with its own.
    shared = (
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src http: https: data:; media-src http: https:"
    )
    reader_policy = f"{shared}; style-src {_allow(reader_style)}; script-src {_allow(reader_script)}"
    policy = (
        f"{shared}; style-src {_allow(reader_style)} {_allow(style)}; "
        f"script-src {_allow(reader_script)} {_allow(script)}; connect-src 'self'; frame-ancestors 'none'"
    )
    reader = {"reader_script": reader_script, "reader_style": reader_style, "reader_policy": reader_policy}
    return Template(_read("page.html")).substitute(reader, script=script, style=style), policy


async def respond(_req: Request, resp: Response) -> None:
    resp.text, policy = _assemble()
    resp.content_type = falcon.MEDIA_HTML
    resp.set_headers({"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"})
