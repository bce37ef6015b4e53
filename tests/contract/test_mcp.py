import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import key, until

NEWEST = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": NEWEST, "io.modelcontextprotocol/clientCapabilities": {}}
both_eras = pytest.mark.parametrize("era", ["auto", "legacy"])


def talk(server, era, conversation, headers=None):
    async def connect():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=era) as client,
        ):
            return await conversation(client)

    return asyncio.run(connect())


def send(server, method, params=None, headers=None):
    message = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params or {}}
    return server.http.post("/mcp", json=message, headers=headers)


def call(server, arguments):
    return send(server, "tools/call", {"name": "read_article", "arguments": arguments}).json()["result"]


@both_eras
def test_the_real_client_finds_the_tool_and_pages_through_an_article(server, origin, era):
    url = origin.add("/a", page("Écluse", paragraphs([f"{text} 運河 🚤 é" for text in PARAGRAPHS])))
    whole = server.one(url, formats=["markdown"])["article"]["markdown"]

    async def conversation(client):
        assert client.protocol_version == {"auto": NEWEST, "legacy": "2025-11-25"}[era]
        [tool] = (await client.list_tools()).tools
        assert (tool.name, tool.input_schema["required"]) == ("read_article", ["url"])
        parts, starts = [], ["0"]
        while starts:
            result = await client.call_tool(tool.name, {"url": f" {url} ", "start": int(starts[0]), "max_length": 199})
            text, note = (block.text for block in result.content)
            assert note.startswith(f"Title: Écluse\nSource: {url}\n")
            parts.append(text)
            starts = re.findall(r"start=(\d+)", note)
        failed = await client.call_tool(tool.name, {"url": origin.url("/gone")})
        assert failed.is_error
        assert "(not_found)" in failed.content[0].text
        with pytest.raises(MCPError, match="unknown tool"):
            await client.call_tool("écrire", {})
        with pytest.raises(MCPError, match="method: unknown"):
            await client.list_prompts()
        return parts

    parts = talk(server, era, conversation)
    assert "".join(parts) == whole
    assert {len(part) for part in parts[:-1]} == {199}


@both_eras
def test_the_real_client_needs_the_key(keyed, origin, era):
    url = origin.add("/a", story("a"))

    def conversation(client):
        return client.call_tool("read_article", {"url": url})

    assert "boat a" in talk(keyed, era, conversation, key("secret")).content[0].text
    with pytest.raises(ExceptionGroup) as refused:
        talk(keyed, era, conversation)
    assert refused.group_contains(MCPError, match="needs a key")


def test_the_last_character_can_be_read_and_none_after_it(server, origin):
    url = origin.add("/a", story("a"))
    whole = call(server, {"url": url, "start": None, "max_length": None})["content"][0]["text"]
    text, note = call(server, {"url": url, "start": str(len(whole) - 1), "max_length": 1})["content"]
    assert (text["text"], note["text"].endswith("This is the end.")) == (whole[-1], True)
    for start in (len(whole), 10**30):
        past = call(server, {"url": url, "start": start})
        assert past["isError"]
        assert f"has {len(whole)} characters" in past["content"][0]["text"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (None, "url: "),
        ("text", "arguments: "),
        ({"url": 1}, "url: "),
        ({"url": "no link"}, "(invalid_url)"),
        ({"url": "", "start": -1}, "start: "),
        ({"url": "", "max_length": 0}, "max_length: "),
        ({"url": "", "start_index": 5}, "start_index: "),
    ],
)
def test_bad_arguments_are_told_to_the_model(server, arguments, named):
    result = call(server, arguments)
    assert result["isError"]
    assert named in result["content"][0]["text"]


@pytest.mark.only_in("serve")
def test_a_pending_page_is_an_error_to_mcp_and_left_out_for_open_webui(narrow, origin):
    """They share a test because each waits for 20 s. That is longer than a fetch, so another page goes first."""
    held = Page(story("slow"), hold=threading.Event())
    narrow.one(origin.add("/first", held), wait=0)
    until(lambda: origin.hits("/first"))
    urls = [origin.add("/slow", held), origin.add("/a", story("a"), "other.localhost")]

    def read():
        return talk(narrow, "auto", lambda client: client.call_tool("read_article", {"url": urls[0]}))

    with ThreadPoolExecutor() as pool:
        loading = pool.submit(narrow.http.post, "/open-webui/load", json={"urls": urls})
        pending = read()
    held.hold.set()
    assert [loaded["metadata"]["source"] for loaded in loading.result().json()] == urls[1:]
    assert pending.is_error
    assert "Ask again shortly. (pending)" in pending.content[0].text
    assert "boat slow" in read().content[0].text


@pytest.mark.parametrize(("offered", "agreed"), [("2025-03-26",) * 2, ("2099-01-01", "2025-11-25"), ([], "2025-11-25")])
def test_the_handshake_agrees_on_a_version(server, offered, agreed):
    answer = send(server, "initialize", {"protocolVersion": offered})
    assert answer.json()["result"]["protocolVersion"] == agreed
    assert "Mcp-Session-Id" not in answer.headers


def test_a_ping_a_notification_and_other_http_methods(server):
    assert send(server, "ping").json() == {"jsonrpc": "2.0", "id": 7, "result": {}}
    assert server.http.post("/mcp", json={"jsonrpc": "2.0", "id": 0, "method": "ping"}).json()["id"] == 0
    accepted = server.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (accepted.status_code, accepted.content) == (202, b"")
    assert server.http.get("/mcp").status_code == server.http.delete("/mcp").status_code == 405


@pytest.mark.parametrize(
    ("body", "code", "echoed"),
    [
        (b"", -32700, {}),
        (b'{"jsonrpc": ', -32700, {}),
        (b"\xff", -32700, {}),
        (b"[]", -32600, {}),
        (b"[%b1]" % (b"1," * 20), -32600, {}),
        (b'{"id": 1, "method": "ping"}', -32600, {"id": 1}),
        (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600, {}),
        (b'{"jsonrpc": "2.0", "id": true, "method": "ping"}', -32600, {}),
        (b'{"jsonrpc": "2.0", "id": 0, "method": "ping", "params": []}', -32600, {"id": 0}),
    ],
)
def test_what_is_no_message_is_refused_with_its_id_or_none(server, body, code, echoed):
    answer = server.http.post("/mcp", content=body)
    rest = answer.json()
    assert (answer.status_code, rest.pop("error")["code"], rest) == (400, code, {"jsonrpc": "2.0", **echoed})


def test_only_2025_03_26_has_batches(server):
    ping, notice = {"jsonrpc": "2.0", "id": 1, "method": "ping"}, {"jsonrpc": "2.0", "method": "notifications/x"}
    batch = [ping, notice, ping | {"id": "b", "method": "other"}, ping | {"id": 3, "method": "initialize"}, 4]
    answers = server.http.post("/mcp", json=batch).json()
    outcomes = [(each.get("id", "none"), each.get("error", {}).get("code")) for each in answers]
    assert outcomes == [(1, None), ("b", -32601), (3, -32600), ("none", -32600)]
    assert server.http.post("/mcp", json=[notice, notice]).status_code == 202
    for version, status in (("2025-03-26", 200), ("2025-06-18", 400), (NEWEST, 400)):
        assert server.http.post("/mcp", json=[ping], headers={"MCP-Protocol-Version": version}).status_code == status


def test_each_message_of_a_batch_counts_towards_the_rate(keyed):
    pings = [{"jsonrpc": "2.0", "id": number, "method": "ping"} for number in range(3)]
    first, *others = keyed.http.post("/mcp", json=pings, headers=key("batch-secret")).json()
    assert first["result"] == {}
    assert [(each["id"], each["error"]["data"]["code"]) for each in others] == [
        (1, "rate_limited"),
        (2, "rate_limited"),
    ]
    spent = send(keyed, "ping", headers=key("batch-secret"))
    assert (spent.status_code, spent.json()["id"], "Retry-After" in spent.headers) == (429, 7, True)


def test_the_real_client_reaches_one_function_of_a_manual_in_one_call(server, origin):
    names = [f"gate{number}" for number in range(30)]
    entries = "".join(
        f'<dt class="sig" id="Lock.{name}">Lock.{name}(level)</dt><dd><p>Opens {name}. {PARAGRAPHS[0]}</p></dd>'
        for name in names
    )
    url = origin.add("/manual", page("Locks", f"{paragraphs(PARAGRAPHS)}<h2>Gates</h2><dl>{entries}</dl>"))

    async def conversation(client):
        asks = [{"url": f"{url}#Lock.gate21"}, {"url": url, "find": "lock.gate21()"}, {"url": f"{url}#Lock.weir"}]
        return [(await client.call_tool("read_article", ask | {"max_length": 150})).content for ask in asks]

    by_fragment, by_find, unknown = talk(server, "auto", conversation)
    assert by_fragment[0].text.startswith("`Lock.gate21(level)`\n\nOpens gate21.")
    assert by_find[0].text.endswith(f"under: Gates]\n{by_fragment[0].text}")
    assert "#Lock.weir was not found" in unknown[1].text
    assert unknown[1].text.endswith(": ## Gates")


@pytest.mark.parametrize(
    ("method", "meta", "headers", "status", "code"),
    [
        ("tools/call", META, (None, "tools/call", "read_article"), 400, -32020),
        ("tools/call", META, ("2025-11-25", "tools/call", "read_article"), 400, -32020),
        ("tools/call", META, (NEWEST, None, "read_article"), 400, -32020),
        ("tools/call", META, (NEWEST, "tools/list", "read_article"), 400, -32020),
        ("tools/call", META, (NEWEST, "tools/call", "other"), 400, -32020),
        ("tools/call", META, (NEWEST, "tools/call", None), 400, -32020),
        ("tools/list", "text", (NEWEST, "tools/list", None), 400, -32602),
        ("tools/list", {}, ("2099-01-01", "tools/list", None), 400, -32022),
        ("other", META, (NEWEST, "other", None), 404, -32601),
        ("other", {}, ("2025-11-25", None, None), 200, -32601),
    ],
)
def test_versions_and_headers_are_checked(server, method, meta, headers, status, code):
    named = zip(("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"), headers, strict=True)
    sent = {name: value for name, value in named if value}
    answer = send(server, method, {"name": "read_article", "_meta": meta}, sent)
    assert (answer.status_code, answer.json()["id"], answer.json()["error"]["code"]) == (status, 7, code)
    assert (NEWEST in answer.json()["error"]["data"].get("supported", ())) == (code == -32022)


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.example"}, {"Origin": "http://rebound.example", "Host": "rebound.example"}]
)
def test_another_site_s_page_is_refused(server, headers):
    assert send(server, "ping", headers=headers).status_code == 403
