"""What rendering costs: how many ordinary pages are sent to the browser, and the CPU and memory of one that is."""

import statistics
import threading
import time
from pathlib import Path

import psutil

from bench.harness import Report, memory_megabytes, running
from pagetext_common.errors import PageError
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.task import Task, Thin
from tests.support.apps import ARTICLE, BROWSER, app, script

RENDERS = 200
DRAW = """const html = await (await fetch("post")).text();
ReactDOM.createRoot(root).render(React.createElement("div", {dangerouslySetInnerHTML: {__html: html}}));"""


def react() -> str:
    """As Debian's node-react and node-react-dom build it for browsers."""
    folder = Path("/usr/share/nodejs")
    return "\n".join(
        (folder / name / "umd" / f"{name}.production.min.js").read_text() for name in ("react", "react-dom")
    )


def is_thin(page: bytes) -> bool:
    url = "https://site.example/story"
    try:
        return isinstance(Task(url, Document(url, "text/html", page, kind="html"), Rule(), rendering="if_thin")(), Thin)
    except PageError:
        return False


def machine_cpu_seconds() -> float:
    """Less this process's own. A killed browser's time is added to no parent's."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system - time.process_time()


def peak_megabytes(server, work) -> float:
    (thread := threading.Thread(target=work)).start()
    peak = 0
    while thread.is_alive():
        peak = max(peak, memory_megabytes(server))
        thread.join(0.05)
    return peak


def measure(report: Report, pages) -> None:
    report.at_most("pages sent to the browser", 100 * statistics.mean(map(is_thin, pages)), 2, "%")
    with running("serve", **BROWSER) as (server, origin):
        origin.add("/post", ARTICLE)
        origin.add("/react.js", script(react()))
        url = origin.add("/app", app(DRAW, '<div id="root"></div><script src="react.js"></script>'))

        def render():
            assert server.one(url, refresh=True)["article"]["rendered"]

        render()
        idle = memory_megabytes(server)
        report.at_most(
            "a React page: peak memory", max(peak_megabytes(server, render) for _ in range(3)) - idle, 300, "MB more"
        )
        before, resting = machine_cpu_seconds(), []
        for _ in range(RENDERS):
            render()
            resting.append(memory_megabytes(server))
        report.at_most("a React page: CPU of the whole machine", (machine_cpu_seconds() - before) / RENDERS, 0.7, "s")
        growth = statistics.mean(resting[-50:]) / statistics.mean(resting[:50])
        report.at_most(f"over {RENDERS} renders: memory, last quarter against the first", growth, 1.05)
