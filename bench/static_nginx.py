"""A plain nginx that sends files: the origin of the pages, and the limit that a warm batch is held against."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from pagetext.launch.programs import find
from tests.support.origin import free_port
from tests.support.server import until

CONF = """daemon off; master_process off; pid pid; events {{ worker_connections 1000; }}
http {{
    access_log off; sendfile on; tcp_nopush on; keepalive_requests 1000000; default_type text/html;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; scgi_temp_path tmp; uwsgi_temp_path tmp;
    server {{ listen 127.0.0.1:{port} backlog=1000; root .; log_not_found off; }}
}}"""


class Site:
    def __init__(self, folder, pages):
        self.folder, self.port, self._count = Path(folder), free_port(), len(pages)
        for number, page in enumerate(pages):
            (self.folder / f"p{number}.html").write_bytes(page)

    def urls(self, edition=0):
        """Each edition is new to a cache, and each page has a host of its own."""
        return [f"http://h{n}.localhost:{self.port}/p{n}.html?edition={edition}" for n in range(self._count)]

    def answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@contextmanager
def serving(pages):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder, pages)
        (site.folder / "conf").write_text(CONF.format(port=site.port))
        with subprocess.Popen([find("nginx"), "-p", folder, "-c", "conf", "-e", "stderr"]) as nginx:
            try:
                until(site.answers)
                yield site
            finally:
                nginx.kill()
