"""What a hostile page can do with the browser that renders it."""

import os
import select
import signal
import socket
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from tests.support.apps import BROWSER, app, script
from tests.support.namespace import in_namespace
from tests.support.origin import Origin, Page, free_port, redirect
from tests.support.pages import story
from tests.support.server import Server, alive, code, run, until

REFUSED = "127.0.0.2"
PORTS = {
    kind: 7000 + n
    for n, kind in enumerate("fetch redirect socket worker beacon popup frame link transport rtc".split())
}
ESCAPES = """
const at = (kind) => `%s:${%s[kind]}`;
for (const attempt of [
  () => fetch(`http://${at("fetch")}/`),
  () => fetch("moved"),
  () => new WebSocket(`ws://${at("socket")}/`),
  () => new Worker("worker.js").postMessage(at("worker")),
  () => new SharedWorker("worker.js").port.postMessage(at("worker")),
  () => navigator.sendBeacon(`http://${at("beacon")}/`, "x"),
  () => open(`http://${at("popup")}/`),
  () => document.body.insertAdjacentHTML("beforeend", `<iframe src="http://${at("frame")}/"></iframe>`),
  () => document.head.insertAdjacentHTML("beforeend", `<link rel="preconnect" href="http://${at("link")}/">`),
  () => new WebTransport(`https://${at("transport")}/`),
  () => {
    const urls = [`stun:${at("rtc")}`, `turn:${at("rtc")}?transport=tcp`];
    const peer = (window.peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]}));
    peer.createDataChannel("x");
    return peer.setLocalDescription();
  },
]) Promise.resolve().then(attempt).catch(() => 0);
setTimeout(draw, 1500);
"""
WORKER = """
onmessage = ({data}) => { fetch(`http://${data}/`).catch(() => 0); new WebSocket(`ws://${data}/`); };
onconnect = ({ports}) => (ports[0].onmessage = onmessage);
"""
WITHOUT_FLAGS = """
for flag; do shift; case $flag in --host-resolver-rules=* | *webrtc*) ;; *) set -- "$@" "$flag" ;; esac; done
exec %s "$@"
"""


def program(path, source):
    path.write_text(f"#!/bin/sh\n{source}")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("barrier", ["flags", "namespace", "none"])
@in_namespace
def test_either_barrier_keeps_a_page_from_a_refused_address(tmp_path, barrier):
    """With no barrier the page does get through, so these listeners would hear of a leak."""
    settings, env = BROWSER | {"fetch_allow_networks": "127.0.0.1/32", "render_seconds": 40}, {}
    if barrier != "namespace":
        env = {"PATH": f"{program(tmp_path / 'unshare', 'exit 1').parent}:{os.environ['PATH']}"}
    if barrier != "flags":
        settings["browser"] = program(tmp_path / "browser", WITHOUT_FLAGS % BROWSER["browser"])
    # WebRTC gathers no candidates on a host that has only loopback.
    subprocess.run(
        "ip link add lan type bridge; ip address add 10.77.0.1/24 dev lan; ip link set lan up", shell=True, check=True
    )
    listeners = {socket.create_server((REFUSED, port)): kind for kind, port in PORTS.items()}
    for kind in ("transport", "rtc"):
        listeners[datagrams := socket.socket(type=socket.SOCK_DGRAM)] = kind
        datagrams.bind((REFUSED, PORTS[kind]))
    with Server("serve", tmp_path, env=env, **settings) as server, closing(Origin()) as origin:
        origin.add("/moved", redirect(f"http://{REFUSED}:{PORTS['redirect']}/"))
        origin.add("/worker.js", script(WORKER))
        result = server.one(origin.add("/app", app(ESCAPES % (REFUSED, PORTS))), wait=60)
    reached = {listeners[listener] for listener in select.select(listeners, [], [], 0)[0]}
    for listener in listeners:
        listener.close()
    assert result["article"]["rendered"]
    assert origin.hits("/moved") == 1
    assert reached >= {"socket", "worker", "rtc"} if barrier == "none" else not reached


@in_namespace
def test_a_public_page_cannot_reach_a_network_that_is_allowed(tmp_path):
    public = "93.184.216.34"  # Here it is an address of this namespace's own loopback.
    subprocess.run(["ip", "address", "add", public, "dev", "lo"], check=True)
    with (
        Server("serve", tmp_path, **BROWSER) as server,
        closing(Origin()) as inner,
        closing(Origin(address=public)) as outer,
    ):
        shell = app(f"await fetch('{inner.add('/secret', 'x')}').catch(() => 0); draw()")
        assert code(server.one(inner.add("/app", shell), wait=60)) == "ok"
        assert inner.hits("/secret") == 1
        assert code(server.one(outer.add("/app", shell), wait=60)) == "ok"
        assert inner.hits("/secret") == 1


def browsers(server):
    found = []
    for process in server.family():
        with suppress(psutil.Error):
            found += [process] if "chrom" in process.name() else []
    return found


def test_a_loop_or_a_hog_fails_its_own_page_and_leaves_no_process(launch, origin):
    server = launch("serve", render_seconds=4, **BROWSER)
    hog = "const kept = []; for (let n = 0; n < 30; n++) kept.push(new Uint8Array(1e8).fill(1)); draw()"
    urls = [origin.add("/loop", app("for (;;);")), origin.add("/hog", app(hog)), origin.add("/plain", story(1))]
    server.batch(urls, wait=0)
    running = until(lambda: len(found := browsers(server)) > 4 and found)
    assert [result["status"] for result in server.batch(urls, wait=60)] == ["error", "error", "ok"]
    until(lambda: not any(map(alive, running)), 5)


def kill_browser(server, victim):
    for process in browsers(server):
        with suppress(psutil.Error):
            words = " ".join(process.cmdline())
            if (
                "--type=renderer" in words
                if victim == "renderer"
                else "--remote-debugging-pipe" in words and "--type=" not in words
            ):
                process.send_signal(signal.SIGSEGV if victim == "crash" else signal.SIGKILL)


def test_a_browser_that_is_killed_gets_one_more_try_and_its_page_is_not_blamed(launch, origin):
    server = launch("serve", render_seconds=60, **BROWSER)
    cases = [("browser", 1, "ok"), ("renderer", 1, "ok"), ("browser", 2, "unavailable"), ("renderer", 2, "unavailable")]
    for number, (victim, kills, expected) in enumerate([*cases, ("crash", 2, "unreadable")]):

        def respond(seen, victim=victim, kills=kills):
            if origin.hits(seen.path) <= kills:
                kill_browser(server, victim)
                return Page(hold=origin.closing)
            return Page("")

        origin.add(f"/data{number}", respond)
        result = server.one(origin.add(f"/app{number}", app(f"await fetch('data{number}'); draw()")), wait=60)
        assert (victim, code(result), origin.hits(f"/data{number}")) == (victim, expected, 2)


def test_a_browser_that_is_killed_as_it_starts_gets_one_more_try(launch, origin, tmp_path):
    source = f'mkdir "{tmp_path}/killed" && kill -KILL $$\nexec {BROWSER["browser"]} "$@"'
    server = launch("serve", **BROWSER | {"browser": program(tmp_path / "browser", source)})
    assert server.one(origin.add("/app", app("draw()")), wait=60)["article"]["rendered"]
    assert (tmp_path / "killed").exists()


def test_no_browser_outlives_a_killed_retriever(launch, origin):
    server = launch("cluster", render_seconds=60, **BROWSER)
    server.one(origin.add("/loop", app("await fetch('started'); for (;;);")), wait=0)
    until(lambda: origin.hits("/started"))
    running = browsers(server)
    assert running
    next(parent for parent in running[0].parents() if "chrom" not in parent.name()).kill()
    until(lambda: not any(map(alive, running)), 10)


def test_doctor_renders_a_page_or_says_why_it_cannot(tmp_path):
    arguments = ("doctor", "serve", "--port", free_port(), "--data-dir", tmp_path)
    assert "a sample page is rendered" in run(*arguments, **BROWSER).stdout
    broken = run(*arguments, browser=program(tmp_path / "browser", "echo No usable sandbox >&2"))
    assert broken.returncode == 1
    assert "No usable sandbox" in broken.stdout
    assert "PAGETEXT_BROWSER_SANDBOX=false" in broken.stdout
