"""A proxy on loopback that makes SeaweedFS answer as other S3 stores, and as Amazon's permissions, would."""

import re
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.object_store import aws_variables

_PERMISSIONS = {"GET": "s3:GetObject", "PUT": "s3:PutObject", "DELETE": "s3:DeleteObject", "POST": "s3:DeleteObject"}


class Call(NamedTuple):
    method: str
    permission: str
    keys: list[str]
    """For a listing, its prefix."""
    headers: dict


def error(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>No.</Message></Error>".encode()


def ceph(call, forward):
    return error(412, "PreconditionFailed") if '"' in call.headers.get("if-match", "") else forward()


def google():
    """It has no bulk delete, and answers 404 to the delete of a missing key."""
    written = set()

    def answer(call, forward):
        if call.method == "POST":
            return error(400, "InvalidArgument")
        if call.method == "PUT":
            written.update(call.keys)
        return error(404, "NoSuchKey") if call.method == "DELETE" and call.keys[0] not in written else forward()

    return answer


def full(call, forward):
    return error(507, "XMinioStorageFull") if call.method == "PUT" else forward()


def denying(*permissions, under=""):
    """`under` is a pattern for the keys that they are denied for."""

    def answer(call, forward):
        denied = [key for key in call.keys if call.permission in permissions and re.search(under, key)]
        if denied and call.method == "POST":
            each = "<Error><Key>{}</Key><Code>AccessDenied</Code><Message>No.</Message></Error>"
            return 200, {}, f"<DeleteResult>{''.join(map(each.format, denied))}</DeleteResult>".encode()
        if denied or ((answered := forward())[0] == 404 and call.method == "GET" and "s3:ListBucket" in permissions):
            return error(403, "AccessDenied")
        return answered

    return answer


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        url = urlsplit(self.path)
        prefixes = parse_qs(url.query).get("prefix")
        keys = prefixes or re.findall("<Key>(.*?)</Key>", self.body.decode("latin-1") * (self.command == "POST"))
        permission = "s3:ListBucket" if prefixes else _PERMISSIONS[self.command]
        sent = {name.lower(): value for name, value in self.headers.items()}
        call = Call(self.command, permission, keys or [unquote(url.path).split("/", 2)[2]], sent)
        status, headers, body = self.server.dialect(call, self.forward)
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = respond

    def forward(self):
        """With the same Host, which the signature covers."""
        with closing(HTTPConnection("127.0.0.1", self.server.upstream)) as store:
            store.request(self.command, self.path, self.body, dict(self.headers))
            answer = store.getresponse()
            kept = {name: answer.headers[name] for name in ("ETag", "Last-Modified") if name in answer.headers}
            return answer.status, kept, answer.read()

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """`dialect` takes a call and a function that forwards it. A test may replace it at any time."""

    request_queue_size = 1024

    def __init__(self, bucket):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.dialect = bucket.seaweedfs.ports["s3.port"], denying()
        self.options = {"object_store": bucket.address, "env": aws_variables(self.server_port)}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Servers are killed in the middle of a call."""

    def close(self):
        self.shutdown()
        self.server_close()
