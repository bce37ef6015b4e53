"""Small invented mails and saved pages."""

import hashlib
from base64 import encodebytes

from tests.support.pages import PARAGRAPHS, page, paragraphs

FIELDS = """From: Ada Quill <ada@gazette.example>
To: Reader <reader@home.example>
Subject: News from the lock
Date: Mon, 2 Mar 2026 07:30:00 +0100
"""
SAVED_AT = "https://gazette.example/river/lock"


def part(content, media="text/plain; charset=utf-8", fields=""):
    content = content.encode() if isinstance(content, str) else content
    return f"Content-Type: {media}\n{fields}\n".encode() + content


def html(content, fields=""):
    return part(content, "text/html; charset=utf-8", fields)


def file(content, media, fields=""):
    return part(encodebytes(content), media, f"Content-Transfer-Encoding: base64\n{fields}")


def multi(subtype, *parts):
    boundary = hashlib.sha256(b"".join(parts)).hexdigest()[:20].encode()
    content = b"".join(b"--%b\n%b\n" % (boundary, each) for each in parts) + b"--%b--\n" % boundary
    return part(content, f'multipart/{subtype}; boundary="{boundary.decode()}"')


def mail(body=None, fields=FIELDS):
    body = body or multi("alternative", part("\n\n".join(PARAGRAPHS)), html(paragraphs()))
    return f"{fields}MIME-Version: 1.0\n".encode() + body


def saved(source=None, *parts, address=SAVED_AT):
    first = html(source or page(), f"Content-Location: {address}\n")
    return mail(multi("related", first, *parts), f"From: <Saved by Blink>\nSnapshot-Content-Location: {address}\n")
