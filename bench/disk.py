"""The room that a page with one revision takes, against release 0.3.0, which kept one copy."""

import tempfile
from pathlib import Path

from bench.harness import Report, running
from bench.static_nginx import serving
from tests.support.object_store import Folder
from tests.support.releases import check_out, running_from
from tests.support.server import until
from tests.support.stores import sql


def room(urls, **release):
    """Bytes for each page, by where they are."""
    with tempfile.TemporaryDirectory() as scratch:
        objects = Folder(Path(scratch) / "objects")
        with running("serve", object_store=objects.address, **release) as (server, _):
            pages = sum(result["status"] == "ok" for result in server.batches(urls))
            until(lambda: not server.metric("pagetext_object_store_waiting_rows"), 120, 0.5)
            server.stop()
            folder = server.data_dir / "retriever-1"
            ((in_store,),) = sql(folder, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        paths = list(objects.path.rglob("*"))
        return {
            "store.sqlite": in_store / pages,
            "objects": sum(path.stat().st_size for path in paths if path.is_file()) / pages,
            "objects in a folder, in whole blocks": sum(path.stat().st_blocks * 512 for path in paths) / pages,
        }


def measure(report: Report, pages) -> None:
    with serving(pages) as site, tempfile.TemporaryDirectory() as checkout:
        old, new = room(site.urls(), **running_from(check_out("0.3.0", checkout))), room(site.urls())
    for name in old:
        report.note(f"{name}: a page under 0.3.0", old[name], "bytes")
        report.at_most(f"{name}: a page with one revision, against that", new[name] / old[name], 1.05, "times")
