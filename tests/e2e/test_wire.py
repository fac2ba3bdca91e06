"""Faults of the wire that need more than a list of replies."""

import json
import signal
import time

from harness import APIS, call, each, streams


def error(status, message):
    return {"status": status, "body": {"error": {"message": message}}}


@each(APIS)
def test_a_cut_at_every_event_runs_no_partial_call(world, api):
    def batch(number):
        commands = [f"echo {number}{part} >>ran" for part in "ab"]
        calls = [{"id": "x", "name": "bash", "arguments": {"command": c}} for c in commands]
        calls = [each | {"id": f"id{number}_{n}"} for n, each in enumerate(calls)]
        return {"reasoning": "Two things.", "text": "Running them.", "calls": calls}

    events = [json.dumps(e) for e in getattr(streams, api)(batch(0), {"messages": []}, None)]
    ends = ('"finish_reason": "tool_calls"', '"message_delta"', '"response.completed"')
    whole = next(n for n, event in enumerate(events) if any(end in event for end in ends))
    script = []
    for cut in range(whole + 1):
        script += [batch(f"cut{cut}") | {"cut": cut, "reset": cut % 2}, batch(cut)]
    world.serve([*script, "Done."], api=api)
    world.run("--yes", "Go.")
    assert world.read("ran").split() == [f"{n}{part}" for n in range(whole + 1) for part in "ab"]


def test_comments_are_not_progress(world):
    def chatter():
        yield {"choices": [{"delta": {"content": "Half"}}]}
        while len(world.model.requests) < 2:
            time.sleep(0.05)
            yield ": still here\n\n"

    world.serve([{"events": chatter()}, "Done."])
    assert "stalled" in world.run("--set", "model.idle_timeout=0.5", "Go.").err


def test_the_deadline_for_a_first_token_grows(world):
    def slow(_):
        time.sleep(0.5)
        return "Done."

    model = world.serve(slow)
    assert world.run("--set", "model.first_token_timeout=0.3", "Go.").out == "Done.\n"
    assert len(model.requests) > 1


@each(
    [(500, "conversation roles must alternate"), (400, "Unexpected role 'user' after role 'tool'")]
)
def test_strict_roles(world, rejection):
    def answer(request):
        roles = [role for role, _, _ in request.turns]
        if ("tool", "user") in zip(roles, roles[1:], strict=False):
            return error(*rejection)
        return "Done." if "tool" in roles else call("glob", pattern="*")

    model = world.serve(answer, rewrites=True)
    world.run("--max-steps", "1", "Go.", status=4)
    world.stamina("pin", "Be brief.")
    world.run("--continue")
    assert len(model.requests) == 3 and "Be brief." in model.requests[-1].newest


@each(APIS)
def test_a_change_of_model_keeps_the_history_legal(world, api):
    odd = {"id": "functions.glob:0", "name": "glob", "arguments": {"pattern": "*"}}
    world.serve([{"reasoning": "Private thought.", "calls": [odd]}, "One."])
    world.run("First.")
    model = world.serve(["Two."], api=api)
    world.run("--continue", "--model", "another", "Second.")
    assert "One." in model.requests[0].text and "Private" not in model.requests[0].raw


@each(APIS)
def test_an_interrupt_during_reasoning_stores_no_empty_turn(world, api):
    model = world.serve([{"reasoning": "Thinking hard.", "stall": 4}, "Done."], api=api)
    process = world.start("run", *world.flags, "--json", "First.")
    next(line for line in process.stdout if b'"delta"' in line)
    process.send_signal(signal.SIGINT)
    world.finish(process, status=130)
    world.run("--continue", "Second.")
    assert "First." in model.requests[1].text


def test_a_back_off_can_be_interrupted(world):
    world.serve([error(503, "Busy") | {"headers": {"Retry-After": "500"}}])
    process = world.start("run", *world.flags, "Go.")
    assert b"Retrying in 500" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    world.finish(process, status=130)


def test_an_outage_turns_to_the_fallback_profile(world):
    spare = world.serve(["Done."])
    main = world.serve(lambda _: error(503, "Down"))
    model = {"name": "m", "base_url": main.url, "context_window": 99000}
    model |= {"fallback_profile": "spare", "fallback_after": 0.1}
    profiles = {"spare": {"model": {"base_url": spare.url}}}
    world.write({"~/.config/stamina/config.json": {"model": model, "profiles": profiles}})
    world.env["STAMINA_API_KEY"] = "key-for-the-main-service"
    assert '"spare"' in world.stamina("run", "Go.").err
    assert "authorization" in main.requests[0].headers
    assert "authorization" not in spare.requests[0].headers


def with_fallback(world, url, spare):
    model = {"name": "m", "context_window": 99000, "fallback_profile": "spare", "fallback_after": 0}
    profiles = {"spare": {"model": spare}}
    world.write({"~/.config/stamina/config.json": {"model": model, "profiles": profiles}})
    return ["run", "--base-url", url]


def test_the_fallback_gets_full_patience_and_is_left_on_resume(world):
    spare = world.serve([error(503, "Down too"), "Done."])
    main = world.serve([error(503, "Down"), "Back."], rewrites=True)
    world.stamina(*with_fallback(world, main.url, {"base_url": spare.url}), "Go.")
    assert world.stamina("run", "--continue", "Again.").out == "Back.\n"


def test_a_broken_fallback_does_not_shorten_the_patience(world):
    main = world.serve([error(503, "Down"), error(503, "Down"), "Done."])
    words = with_fallback(world, main.url, {"base_url": "nowhere"})
    assert world.stamina(*words, "Go.").err.count('"spare"') == 1


def test_a_server_without_tool_calls_gets_a_schema_for_the_whole_reply(world):
    write = {"name": "write", "arguments": {"file_path": "a.txt", "content": "hi"}}
    whole = json.dumps({"text": "", "calls": [write]})
    refusal = error(400, '"auto" tool choice requires --enable-auto-tool-choice')
    answer = {"expect": ['<result of="write">'], "text": '{"text": "Done.", "calls": []}'}
    cut = whole.replace("a.txt", "cut.txt")[:-6]
    model = world.serve(
        [refusal, cut, {"expect": ["cut off"], "text": whole}, answer], rewrites=True
    )
    assert world.run("Go.").out == "Done.\n"
    assert (world.read("a.txt"), world.read("cut.txt")) == ("hi", None)
    assert "tools" not in model.requests[1].body
    assert model.requests[1].body["response_format"]["type"] == "json_schema"
    assert model.requests[3].extends(model.requests[2])


def test_anthropic_requests_mark_the_cache(world):
    model = world.serve([call("glob", pattern="*"), "Done."], api="anthropic")
    world.run("Go.")
    for request in model.requests:
        assert "cache_control" in request.body["system"][-1]
        assert "cache_control" in request.body["messages"][-1]["content"][-1]


@each(["text", "call"])
def test_a_reply_without_end_is_cut_off(world, kind):
    def endless():
        while len(world.model.requests) < 2:
            piece = f"{time.time()} " * 100
            fragment = {"index": 0, "function": {"arguments": piece}}
            delta = {"content": piece} if kind == "text" else {"tool_calls": [fragment]}
            yield {"choices": [{"delta": delta}]}

    world.serve([{"events": endless()}, {"expect": ["cut off"], "text": "Done."}])
    assert world.run("--max-output", "500", "Go.").out == "Done.\n"
