"""An article with pictures, on a site that refuses hotlinks."""

import io
import random
import socket
from urllib.parse import urlsplit

from PIL import Image

from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs


def _drawn(width, form):
    file = io.BytesIO()
    Image.linear_gradient("L").resize((width, 400)).save(file, form)
    return file.getvalue()


def animation(megabytes):
    """A GIF of noise, which is stored as it is and does not compress."""
    file, noise = io.BytesIO(), random.Random(megabytes)
    first, *rest = (Image.frombytes("L", (854, 854), noise.randbytes(854 * 854)) for _ in range(megabytes))
    first.save(file, "GIF", save_all=True, append_images=rest, optimize=False)
    return file.getvalue()


def stalled_reader(address):
    """A connection that has asked for it, and has taken nothing."""
    parts, connection = urlsplit(address), socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(60)
    connection.connect((parts.hostname, parts.port))
    connection.sendall(f"GET {parts.path} HTTP/1.1\r\nHost: {parts.netloc}\r\n\r\n".encode())
    return connection


PICTURES = {
    "/upper%20gate%20(1).png": _drawn(900, "JPEG"),
    "/%E6%B0%B4%E9%96%80?size=large&v=2": _drawn(700, "WEBP"),
    "/plan.svg": b'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="400"><circle r="300"/></svg>',
}
"""By path. The first has the wrong extension, and the second has none."""


def publish_illustrated(origin, title="The gates", missing=()):
    """The article's URL. `missing` are the paths of more pictures, which the site does not have."""

    def respond(seen):
        if not (seen.headers["Referer"] or "").startswith(f"http://{origin.address}:{origin.port}"):
            return Page(status=403)
        kind = "image/svg+xml" if seen.path.endswith(".svg") else "image/png"
        return Page(PICTURES[seen.path], headers={"Content-Type": kind})

    figures = [
        f'<figure><img src="{origin.url(path).replace("&", "&amp;")}" width="900" height="400" alt="View {n}">'
        f"<figcaption>The lock on day {n}.</figcaption></figure><p>On day {n}: {PARAGRAPHS[n % 4]}</p>"
        for n, path in enumerate([*PICTURES, *missing], 1)
    ]
    origin.routes |= dict.fromkeys(PICTURES, respond)
    head = f'<meta property="og:image" content="{origin.url(next(iter(PICTURES)))}">'
    return origin.add("/illustrated", page(title, paragraphs() + "".join(figures), head))
