"""MCP servers over HTTP: sessions, streams, headers, sign-ins, prompts and resources."""

import json
import re
import shutil
import socket
import stat

from acp_client import Client
from harness import BUILD, FIXTURES, call, each, wait_until
from mcp_http import Server, text
from test_mcp import configure, results, use
from test_slash import chat

TOKENS = "~/.local/state/stamina/mcp-tokens"


def serve(world, entry=None, **settings):
    server = Server(world, **settings)
    configure(world, {"s": {"type": "http", "url": server.url, **(entry or {})}})
    world.env["BROWSER"] = "curl --silent --location"
    return server


def grant_file(world):
    (path,) = world.path(TOKENS).glob("*.json")
    return path


def change_grant(world, **members):
    path = grant_file(world)
    path.write_text(json.dumps(json.loads(path.read_text()) | members))


def test_a_session_has_its_headers_and_is_ended(world):
    world.env["TEAM"] = "value-of-the-team"
    headers = {"Authorization": "Bearer value-of-the-key", "X-Team": "${TEAM}"}
    server = serve(world, {"headers": headers}, leak=lambda request: text(str(request.headers)))
    world.write({"notes": "value-of-the-key"})
    echoed, *leaks = results(
        world, [use("echo", a="é"), use("leak"), call("read", file_path="notes")], "--yes"
    )
    assert json.loads(echoed) == {"a": "é"} and all("[redacted key]" in leak for leak in leaks)
    assert "value-of-the" not in world.model.requests[-1].raw + world.logs()[0].read_text()
    first, *later = server.received
    assert first.headers["X-Team"] == "value-of-the-team" and later[-1].command == "DELETE"
    assert {request.headers["MCP-Protocol-Version"] for request in later} == {"2025-06-18"}


def test_a_refusal_that_quotes_a_long_token_shows_none_of_it(world):
    server = serve(world, {"headers": {"Authorization": "Bearer " + "part-of-it-" * 40}})
    server.routes["/mcp"] = lambda request: request.reply(401, request.headers["Authorization"])
    said = world.stamina("mcp", status=1).out
    assert "its headers were refused" in said and "part-of-it" not in said


def test_a_stateless_server_gets_the_headers_that_mirror_a_call(world):
    server = serve(world, stateless=True, bad=None)
    region = {"type": "string", "x-mcp-header": "Region"}
    server.schemas = {"echo": {"properties": {"r": region}}, "bad": {"anyOf": [region]}}
    model = world.serve([use("echo", r="a\r\nX-Evil: 1"), "Done."])
    assert 'bad: its schema has an invalid "x-mcp-header"' in world.run("--yes", "Go.").err
    headers = server.asked_for("tools/call")[0].headers
    assert (headers["Mcp-Method"], headers["Mcp-Name"]) == ("tools/call", "echo")
    assert headers["Mcp-Param-Region"] == "=?base64?YQ0KWC1FdmlsOiAx?="
    assert headers["MCP-Protocol-Version"] == "2026-07-28"
    assert "mcp__s__bad" not in model.requests[0].tools


def test_faults_of_one_call_cost_that_call(world):
    def forget(_request):
        server.session = "second"
        return text("forgotten")

    def break_off(request):
        server.resumed = {"id": request.message["id"], "result": text("resumed")}
        request.events("id: 1\nretry: 1\ndata:")

    tools = {"forget": forget, "break_off": break_off, "cut": lambda request: request.events(": ")}
    tools["busy"] = lambda request: request.reply(503, "try later")
    tools["page"] = lambda request: request.reply(200, "<html>", Content_Type="text/html")
    tools["drop"] = lambda request: setattr(request, "close_connection", True)
    server = serve(world, **tools)
    found = results(world, map(use, [*tools, "echo"]), "--yes")
    assert found[:2] == ["forgotten", "resumed"] and found[-1] == "{}"
    reasons = ["closed the connection", "503: try later", "no MCP", "Empty reply"]
    for result, why in zip(found[2:-1], reasons, strict=True):
        assert why in result and "may have had its effect" in result
    assert len(server.asked_for("initialize")) == 2
    assert len(server.asked_for("tools/call")) == len(found) + 1


def test_a_call_with_no_answer_is_cancelled(world):
    def cancelled():
        return server.asked_for("notifications/cancelled")

    server = serve(world, hang=lambda _: wait_until(cancelled) and None)
    world.serve([use("hang"), lambda request: wait_until(cancelled) and request.newest])
    assert "did not answer in time" in world.run("--yes", "--set=mcp.call_timeout=0.1", "Go.").out


def test_a_redirect_is_followed_on_the_same_host_alone(world):
    server, other = Server(world), Server(world)
    server.routes["/old"] = lambda request: request.reply(307, Location="/mcp")
    server.routes["/away"] = lambda request: request.reply(307, Location=other.url)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        urls = {"s": f"{server.origin}/old", "away": f"{server.origin}/away"}
        urls["down"] = f"http://127.0.0.1:{closed.getsockname()[1]}/?key=value-of-the-key"
        configure(world, {name: {"url": url} for name, url in urls.items()})
        lines = world.stamina("mcp", status=1).out.splitlines()
    assert lines[0] == "s (ready, with 1 tool, 1 prompt and resources)"
    assert f"HTTP 307: {other.url}" in lines[1] and not other.received
    assert "connect" in lines[2] and "value-of" not in lines[2]


def test_a_silent_server_holds_up_nothing_and_starts_in_the_background(world):
    def let_it_start(_request):
        server.open.set()
        wait_until(lambda: server.asked_for("tools/list"))
        return "Done."

    server = serve(world)
    server.open.clear()
    world.serve([let_it_start])
    assert "while the MCP server s starts" in world.run("--set", "mcp.start_wait=0", "Go.").err


def test_a_helper_gives_new_headers_after_a_refusal(world):
    def expire(_request):
        server.access = "helped-value-2"
        return text("expired")

    helper = (
        """echo >>runs; echo "{\\"Authorization\\": \\"Bearer helped-value-$(wc -l <runs)\\"}\""""
    )
    server = serve(world, {"headersHelper": helper}, oauth=True, expire=expire)
    server.access = "helped-value-1"
    assert results(world, [use("expire"), use("echo")], "--yes") == ["expired", "{}"]
    serve(world, {"headersHelper": "echo no ticket >&2; exit 1"})
    assert "headersHelper failed: no ticket" in world.stamina("mcp", status=1).out


def test_a_sign_in_is_stored_privately_and_refreshed(world):
    def expire(request):
        server.access = None
        return text(request.headers["Authorization"])

    server = serve(world, oauth=True, expire=expire)
    world.serve([{"sent": ["until the user signs in"], "text": "Done."}])
    assert "stamina mcp login s" in world.run("Go.").err
    done = world.stamina("mcp", "login", "s")
    assert "s is ready" in done.out and re.search(r"/authorize\?\S+scope=read$", done.err, re.M)
    assert server.asked["scope"] == "read" and server.asked["resource"] == server.url
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (world.path(TOKENS), grant_file(world))]
    assert modes == [0o700, 0o600]

    show = call("bash", command=f"cat {grant_file(world)}")
    leaked, echoed, shown = results(world, [use("expire"), use("echo"), show], "--yes")
    assert "[redacted key]" in leaked and echoed == "{}" and "[redacted" in shown
    assert "-value-" not in world.model.requests[-1].raw + world.logs()[-1].read_text()
    assert server.serial == 2

    server.refresh = "revoked"
    change_grant(world, expires_at=1)
    assert "needs a sign-in" in world.stamina("mcp", status=1).out
    assert "not signed in" in world.stamina("mcp", "logout", "s").out


def test_a_token_is_refreshed_after_an_upgrade(world):
    def upgrade(_):
        server.access = None
        program.unlink()
        return use("echo")

    server = serve(world, oauth=True)
    world.stamina("mcp", "login", "s")
    program = world.path("~/stamina")
    shutil.copy(BUILD / "stamina", program)
    world.serve([upgrade, {"expect": ["{}"], "text": "Done."}])
    world.run("--yes", "Go.", program=program)
    assert server.serial == 2


def test_sessions_that_start_together_refresh_once(world):
    server = serve(world, oauth=True)
    world.stamina("mcp", "login", "s")
    stored = json.loads((FIXTURES / "mcp-token-1.json").read_text())
    stored |= {"token_endpoint": f"{server.origin}/token", "resource": server.url}
    grant_file(world).write_text(json.dumps(stored))
    for process in [world.start("mcp") for _ in range(3)]:
        world.finish(process)
    assert server.serial == 2
    assert "Signed out" in world.stamina("mcp", "logout", "s").out
    world.stamina("mcp", status=1)


def test_a_sign_in_stops_at_what_is_not_the_servers_own(world):
    server, other = serve(world, oauth=True), Server(world)
    resource, issuer = (path for path in server.routes if "well-known" in path)

    def redirect(request):
        back, state = request.form["redirect_uri"], request.form["state"]
        world.sh(f"curl --silent '{back}?code=planted&state=guess'")
        request.reply(302, Location=f"{back}?code=the+code&state={state}&iss={other.origin}")

    def document(**members):
        return lambda request: request.reply(200, members)

    for path, route, why in [
        (resource, document(resource=other.url), "a token for another server"),
        (issuer, document(issuer=other.origin, token_endpoint="x"), "another issuer"),
        (issuer, document(issuer=server.origin, token_endpoint="file:///x"), "must be an https"),
        ("/register", lambda request: request.reply(403), '"clientId"'),
        ("/authorize", redirect, "not from its authorization server"),
    ]:
        server.routes[path], usual = route, server.routes[path]
        assert why in world.stamina("mcp", "login", "s", status=1).err
        server.routes[path] = usual
    assert not other.received and all(request.path != "/token" for request in server.received)


def test_an_editors_server_can_ask_for_a_sign_in_and_a_form(world):
    def guarded(request):
        if "write" not in (server.asked or {}).get("scope", ""):
            challenge = 'Bearer error="insufficient_scope", scope="write"'
            return request.reply(403, WWW_Authenticate=challenge)
        if answers := request.message["params"].get("inputResponses"):
            return text(json.dumps([answers, request.message["params"]["requestState"]]))
        fields = {"properties": {"copies": {"type": "integer", "default": 2}, "title": {}}}
        form = {
            "method": "elicitation/create",
            "params": {"message": "How many?", "requestedSchema": fields},
        }
        return {"resultType": "input_required", "inputRequests": {"a": form}, "requestState": "x"}

    server = serve(world, stateless=True, guarded=guarded)
    configure(world, {})
    model = world.serve([use("guarded"), "Done."])
    client = Client(world, answers="yyy")
    assert client.received[0]["result"]["agentCapabilities"]["mcpCapabilities"]["http"]
    headers = [{"name": "X-Team", "value": "${literal}"}]
    entry = {"type": "http", "name": "s", "url": server.url, "headers": headers}
    assert client.prompt(client.open(mcpServers=[entry])["sessionId"], "Go.") == "end_turn"
    client.leave()
    assert json.loads(model.requests[1].newest) == [
        {"a": {"action": "accept", "content": {"copies": 2}}},
        "x",
    ]
    assert "How many?" in json.dumps(client.questions[2])
    assert server.received[0].headers["X-Team"] == "${literal}"
    assert "mcp__s__review" in json.dumps(client.updates("available_commands_update")[-1])


def test_a_prompt_is_a_command_and_not_the_users_words(world):
    serve(world)
    expected = 'Review {"file": "a b.c", "focus": "the user\'s errors"}'
    world.serve([{"expect": [expected], "text": "Done."}])
    lines = ["/mcp__s__review", """/mcp__s__review "a b.c" the user's errors""", "/help", "/mcp"]
    done = chat(world, *lines)
    assert "/mcp__s__review file [focus]" in done.err and "Reviews" in done.out
    assert "s (ready" in done.out and "Review {" not in world.events("user")[0]["text"]


@each([True, False])
def test_resources_are_read_under_the_servers_rules(world, allowed):
    server = serve(world)
    model = world.serve([use("resources"), use("resources", uri="note://2"), "Done."])
    flags = [] if allowed else ["--set", 'permissions.deny=["mcp__s"]']
    world.run("--yes", *flags, "See @s:note://1, and mail a@s:b:c.")
    wanted = ["The text of note://1", "note://1  The first note", "The text of note://2"]
    for request, words in zip(model.requests, wanted, strict=True):
        assert (words in request.newest) == allowed
    assert len(server.asked_for("resources/read")) == 2 * allowed
