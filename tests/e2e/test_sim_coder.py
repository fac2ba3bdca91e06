"""The simulated model as a coder, and as a server."""

import json
import random

from harness import each
from sim_client import TOOLS, TURNS, Sim, bench, files_in, user


@each(TOOLS)
def test_writes_the_solution_with_any_set_of_tools(world, tools):
    sim = Sim(world)
    client = sim.client(tools)
    client.turn(sim.prompt(0))
    start = len(client.messages)
    client.turn(sim.prompt(1))
    client.turn(sim.prompt(2))
    assert sum(m["role"] == "assistant" for m in client.messages[start:]) == 8
    sim.assert_solved(client, 2)
    assert (client.workspace / "run.sh").stat().st_mode & 0o100


def test_makes_small_edits_turn_after_turn(world):
    sim = Sim(world)
    client = sim.client(solved=0)
    for turn in range(1, TURNS + 1):
        client.turn(sim.prompt(turn))
    sim.assert_solved(client, TURNS)
    sim.stop()
    edits = [arguments for name, arguments in client.calls if name == "edit"]
    assert len(edits) > 0.7 * 5 * TURNS
    assert sum(len(edit["old_string"]) for edit in edits) / len(edits) < 150


def test_has_no_memory_and_ignores_who_asks(world):
    sim = Sim(world)
    used, fresh = sim.client(solved=0), sim.client()
    used.turn(sim.prompt(1))
    history = used.messages[: [m["role"] for m in used.messages].index("tool") + 3]
    assert used.ask(messages=history) == fresh.ask(messages=history, model="other")


def test_makes_one_call_at_a_time_within_a_small_limit_if_told_to(world):
    sim = Sim(world)
    client = sim.client(solved=1)
    client.turn(sim.prompt(2), parallel_tool_calls=False, max_tokens=300)
    sim.assert_solved(client, 2)
    assert max(len(m.get("tool_calls", [])) for m in client.messages) == 1


def test_a_change_out_of_view_is_not_made(world):
    sim = Sim(world)
    client = sim.client(solved=0)
    hidden = next(line for line in sim.sentences(1) if "usage_count" in line)
    client.turn(sim.prompt(1).replace(hidden, hidden[:-5]))
    code = "".join(files_in(client.workspace).values())
    assert '"featured"' in code
    assert '"usage_count"' not in code


def test_a_change_already_made_is_not_undone_when_it_goes_out_of_view(world):
    sim = Sim(world)
    client = sim.client(solved=1)
    client.turn(sim.sentences(1)[-1])
    sim.assert_solved(client, 1)


def test_a_rule_is_obeyed_only_in_view(world):
    sim = Sim(world)
    turn = 21  # the first that a rule from an earlier turn changes
    rules = [line for past in range(turn) for line in sim.sentences(past) if f"[{past}.0]" in line]
    forgetful, mindful = sim.client(solved=turn - 1), sim.client(solved=turn - 1)
    mindful.messages.append(user("\n".join(rules)))
    forgetful.turn(sim.prompt(turn))
    mindful.turn(sim.prompt(turn))
    sim.assert_solved(mindful, turn)
    assert files_in(forgetful.workspace) != files_in(mindful.workspace)


def test_outlasts_a_harness_that_masks_drops_and_loses_things(world):
    sim = Sim(world)
    client, chance = sim.client(solved=3), random.Random(1)
    use = client.use
    client.use = lambda *call: "Error." if chance.random() < 0.15 else use(*call)
    for turn in range(4, 12):
        client.messages = [user(sim.sentences(3)[0]), user(sim.prompt(turn))]
        while client.step():
            results = [m for m in client.messages if m["role"] == "tool"]
            chance.choice(results)["content"] = "[masked]"
            if chance.random() < 0.15:
                del client.messages[2:]
        sim.assert_solved(client, turn)


def test_gives_up_when_no_tool_works(world):
    sim = Sim(world)
    client = sim.client(solved=0)
    client.use = lambda *call: "Permission denied."
    client.turn(sim.prompt(1))
    assert len(client.messages) < 30


def test_ends_with_the_command_that_the_harness_names(world):
    sim = Sim(world)
    client = sim.client("shell", solved=1)
    client.messages.append(user(sim.prompt(1) + "Finish by issuing `echo ALL_DONE`."))
    client.step()
    client.step()
    assert client.calls[-1] == ("bash", {"command": "echo ALL_DONE"})


def usage_request(sim):
    return next(line for line in sim.sentences(1) if "usage_count" in line)


def maximum(client):
    module = (client.workspace / "entities/faculty.py").read_text()
    return module.partition('"usage_count"')[2].partition("maximum=")[2][:4]


def test_a_slip_is_mended_only_when_feedback_points_at_it(world):
    sim = Sim(world)
    client = sim.client(solved=0, slip_rate=1)
    for prompt in usage_request(sim), "The tests failed.", "FAIL faculty.summary: unique":
        client.turn(prompt)
        assert maximum(client) == "1001"
    client.turn("FAIL faculty.usage_count: limits")
    assert maximum(client) == "1000"


def test_a_failure_from_before_the_code_was_written_prevents_no_slip(world):
    sim = Sim(world)
    client = sim.client(solved=0, slip_rate=1)
    client.turn(usage_request(sim) + "\nFAIL faculty.usage_count: limits")
    assert maximum(client) == "1001"


def test_a_slip_never_undoes_a_change_and_so_escapes_mending(world):
    sim = Sim(world)
    client = sim.client(solved=6, slip_rate=1)
    client.turn(next(line for line in sim.sentences(7) if "must now match" in line))
    client.turn("FAIL faculty.summary: pattern")
    assert "[a-f0-9]{12}" in files_in(client.workspace)["entities/faculty.py"]


def test_mending_can_be_made_to_fail(world):
    sim = Sim(world)
    client = sim.client(solved=0, slip_rate=1, mend_rate=0)
    client.turn(usage_request(sim))
    client.turn("FAIL faculty.usage_count: limits")
    assert maximum(client) == "1001"


def test_runs_the_tests_that_it_is_told_of_and_heeds_them(world):
    sim = Sim(world)
    client = sim.client(solved=0, slip_rate=1)
    (client.workspace / "check").write_text("echo FAIL faculty.usage_count: limits")
    client.turn(usage_request(sim) + "\nRun the tests with `sh check`.")
    assert maximum(client) == "1000"


def test_builds_shuffled_units_and_writes_a_plan(world):
    sim = Sim(world, "--dag")
    client = sim.client()
    client.turn(sim.prompt(0) + "Put your plan in agent_plans/plan.json.")
    sim.assert_solved(client, 0)
    plan = json.loads((client.workspace / "agent_plans/plan.json").read_text())
    assert len(plan["nodes"]) == len(sim.sentences(0))


def test_leaves_out_what_builds_on_a_unit_out_of_view(world):
    sim = Sim(world, "--dag")
    client = sim.client()
    hidden = next(line for line in sim.sentences(0) if "." not in line.partition("]")[0])
    client.turn(sim.prompt(0).replace(hidden, ""))
    code = "".join(files_in(client.workspace).values())
    assert "api.Resource(" in code
    assert '"{}"'.format(hidden[1:].partition("]")[0]) not in code


def test_refuses_an_illegal_history(world):
    sim = Sim(world)

    def call(arguments="{}", name="bash"):
        function = {"name": name, "arguments": arguments}
        return {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}

    client, hello = sim.client(), user("Hello")
    result = {"role": "tool", "tool_call_id": "a", "content": ""}
    assert client.post(messages=[hello, call(), result])[0] == 200
    for own_id in (None, 1):  # as its faults send them
        calls = [call()["tool_calls"][0] | {"id": own_id}] * 2
        results = [result | {"tool_call_id": own_id}] * 2
        assert client.post(messages=[hello, call() | {"tool_calls": calls}, *results])[0] == 200
    for complaint, messages in [
        ("at least one", []),
        ("'role'", [{"role": "robot"}]),
        ("must be followed", [hello, call()]),
        ("must be followed", [hello, call(), hello, result]),
        ("must be a response", [hello, result]),
        ("must be a response", [hello, call(), result, result]),
        ("as JSON", [hello, call('{"a'), result]),
        ("lacks", [hello, call(name=""), result]),
        ("must not be empty", [hello, {"role": "assistant", "content": ""}, hello]),
    ]:
        status, _, text = client.post(messages=messages)
        assert status == 400
        assert complaint in text


def test_enforces_its_window_and_the_limit_on_output(world):
    sim = Sim(world)
    client = sim.client(window=2000)
    assert client.post(messages=[user("word " * 1000)])[0] == 200
    status, _, text = client.post(messages=[user("word " * 1600)])
    assert (status, "context_length_exceeded" in text) == (400, True)
    reply = json.loads(client.post(messages=[user("Hello")], max_tokens=2)[2])
    assert reply["choices"][0]["finish_reason"] == "length"
    assert reply["usage"]["completion_tokens"] == 2


def test_reports_the_prefix_that_it_has_seen_before_as_cached(world):
    sim = Sim(world)

    def cached_share(*texts):
        usage = json.loads(client.post(messages=list(map(user, texts)), tools=[])[2])["usage"]
        return round(usage["prompt_tokens_details"]["cached_tokens"] / usage["prompt_tokens"], 1)

    client, a, b = sim.client(), "a" * 20000, "b" * 20000
    shares = [cached_share(a), cached_share(a, b), cached_share(b, a), cached_share(a, b)]
    assert shares == [0, 0.5, 0, 1]


def test_names_a_bad_setting_and_the_cure(world):
    for setting, cure in [
        ("windows=1", "window, max_output"),
        ("window", "KEY=VALUE"),
        ("window=32k", "whole number from 1000"),
        ("fault_rate=10", "from 0 to 1"),
        ("fault_rate=nan", "from 0 to 1"),
        ("fault=hermes", "text-hermes"),
    ]:
        assert cure in bench(world, "sim", "--set", setting, status=2).err


def test_answers_requests_of_any_shape(world):
    sim = Sim(world)

    def places(value):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            if isinstance(value[key], (list, dict)):
                yield from places(value[key])

    sound, chance = sim.client("lists", solved=0), random.Random(1)
    sound.turn(sim.prompt(1))
    client, statuses = sim.client(fault_rate=1, stall=0, slip_rate=0.5), set()
    for _ in range(300):
        messages = sound.messages[: chance.choice([2, 5, 5, 10, 99])]
        body = json.loads(json.dumps({"messages": messages, "tools": TOOLS["lists"]}))
        body.update(stream=chance.random() < 0.5, max_tokens=chance.choice([-1, 9, 20, 1e99]))
        parent, key = chance.choice(list(places(body)))
        parent[key] = chance.choice([None, 7, "", "{}", "[1]", [], {}, [[]], "[99999999999.1]"])
        statuses.add(client.post(**body)[0])
    assert {200, 400} <= statuses
    sim.stop()
