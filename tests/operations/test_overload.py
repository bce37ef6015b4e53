import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code


def test_a_page_is_visited_once_when_its_retriever_gets_little_cpu(launch, origin):
    server, hold = launch("cluster", frontends=2, retrievers=2), threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold), host=f"site{n}.localhost") for n in range(100)]
    group = server.pid("retriever-1")
    with ThreadPoolExecutor(20) as pool:
        answers = [pool.submit(server.batch, urls, wait=60) for _ in range(20)]
        # For longer than a frozen retriever is given, this one runs for a hundredth of the time.
        for _ in range(25):
            for number, seconds in ((signal.SIGSTOP, 0.3), (signal.SIGCONT, 0.003)):
                os.killpg(group, number)
                time.sleep(seconds)
        hold.set()
        assert {code(result) for answer in answers for result in answer.result()} == {"ok"}
    assert len(origin.seen) == 100
    assert not server.logged("retriever is down")
