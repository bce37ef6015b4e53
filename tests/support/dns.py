"""A name server that answers for a few names and ignores all others. Use it inside a namespace of the test's own."""

import socket
import subprocess
import threading
from contextlib import contextmanager


@contextmanager
def name_server(folder, known, missing=None, failing=None):
    """`known` is the first label of the names that lead to 127.0.0.1. Gives the labels that were asked for.

    Names that start with `missing` do not exist, and for those that start with `failing` the server is broken.
    """
    (settings := folder / "resolv.conf").write_text("nameserver 127.0.0.1\noptions timeout:30\n")
    subprocess.run(["mount", "--bind", settings, "/etc/resolv.conf"], check=True)
    asked = set()

    def answer():
        while query := (received := server.recvfrom(512))[0]:
            asked.add(label := query[13 : 13 + query[12]].decode())
            question = query[12 : query.index(0, 12) + 5]
            if error := {missing: 3, failing: 2}.get(label):
                server.sendto(query[:2] + bytes([0x81, 0x80 | error, 0, 1, *[0] * 6]) + question, received[1])
            elif label == known:
                record = b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1" if question[-3] == 1 else b""
                head = query[:2] + b"\x81\x80\0\1\0" + bytes([bool(record)]) + b"\0\0\0\0"
                server.sendto(head + question + record, received[1])

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 53))
        (thread := threading.Thread(target=answer, daemon=True)).start()
        try:
            yield asked
        finally:
            server.sendto(b"", server.getsockname())
            thread.join()
