"""Small invented pages whose text is drawn by scripts, and the settings that have them rendered."""

import json
import os
import shutil

from tests.support.origin import Page
from tests.support.pages import paragraphs

BROWSER = {"browser": shutil.which("chromium-headless-shell"), "browser_sandbox": os.geteuid() != 0}
LAST_LINE = "The weir was repainted in the spring, and the heron that fishes below it came back within the week."
ARTICLE = f"<article><h1>A morning at the lock</h1>{paragraphs()}<p>{LAST_LINE}</p></article>"


def app(script, body='<div id="root"></div>'):
    """The script can call `draw()`. Its `article` is written backwards, so that no reader of the source finds it."""
    backwards = json.dumps(ARTICLE[::-1]).replace("<", "\\u003c")
    return f"""<!doctype html><html lang="en"><title>Lock notes</title><body>{body}<script type="module">
const article = {backwards}.split("").reverse().join("");
const root = document.getElementById("root"), draw = (html = article) => (root.innerHTML = html);
{script}</script></body></html>"""


def script(source):
    return Page(source, headers={"Content-Type": "text/javascript"})
