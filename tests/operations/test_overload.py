from concurrent.futures import ThreadPoolExecutor

from tests.support.pages import story
from tests.support.server import code

# As on an overloaded machine, one turn of retriever-1's event loop takes 5 s, in which it gets a trickle of CPU time.
# It is the turn in which it first connects to a site.
SLOW_TURN = """
import pathlib, socket, sys, time

def slow_down(event, arguments):
    if event == "socket.__new__" and arguments[1] == socket.AF_INET and marker.exists():
        marker.unlink()
        for _ in range(100):
            time.sleep(0.05)

marker = pathlib.Path(__file__).with_name("slow-down")
if "retriever-1" in sys.orig_argv:
    sys.addaudithook(slow_down)
"""


def test_a_page_is_visited_once_although_its_retriever_is_short_of_cpu(launch, origin, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(SLOW_TURN)
    server = launch("cluster", frontends=2, retrievers=2, connect_seconds=20, env={"PYTHONPATH": str(tmp_path)})
    urls = [origin.add(f"/{number}", story(number)) for number in range(100)]
    (tmp_path / "slow-down").touch()
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda _: server.batch(urls, wait=60), range(20)))
    assert not (tmp_path / "slow-down").exists()
    assert {code(result) for answer in answers for result in answer} == {"ok"}
    assert len(origin.seen) == 100
    assert not server.logged("retriever is down")
