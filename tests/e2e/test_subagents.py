"""The task tool: what a sub-agent inherits, and what its parent answers for."""

import json
import os
import shutil
import signal
import threading
from pathlib import Path

from acp_client import Client, text
from agents import Scripts, meeting, tasks, together, write
from harness import BUILD, call, each, has_ended, wait_until
from pane import Pane
from toy_suite import install, make, shell, told

KEY = "sk-test-4f9a1c7e2b8d6035a7c1e9f3"
STALL = {"text": "Never.", "stall": 0}


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def workers_of(pid):
    return [
        one for one in children_of(pid) if "--worker" in Path(f"/proc/{one}/cmdline").read_text()
    ]


@each(["chat", "anthropic"])
def test_two_run_at_once_and_only_their_answers_return(world, api):
    world.write({"a.txt": "BULK\n", "AGENTS.md": "Indent with tabs.\n"})
    meet = meeting(2)
    used = {"usage": {"input": 1000, "output": 100}}
    main = [tasks("one reads", "two writes") | used]
    main += [told("Read it.", "Wrote it.", "edited: b.txt", absent=["BULK"]) | used]
    one = [meet(call("read", file_path="a.txt") | used), told("BULK", then="Read it.") | used]
    two = [meet(write("b.txt", "b\n") | used), {"text": "Wrote it."} | used]
    scripts = Scripts(world, api, main=main, one=one, two=two)
    end = world.run("--json", "Split it up. Never touch vendor/.").events[-1]
    scripts.check_used()
    assert (end["usage"]["input"], end["usage"]["output"]) == (6000, 600)

    first = scripts.requests["one"][0]
    assert "Never touch vendor/." in first.system and "Indent with tabs." in first.system
    assert "task" not in first.tools and "write" in first.tools
    assert len(world.logs()) == 1
    assert "Wrote it." in world.stamina("show", end["session"] + ".2").out


def test_one_starts_after_an_upgrade(world):
    def upgrade(_):
        program.unlink()
        return tasks("one answers")

    program = world.path("~/stamina")
    shutil.copy(BUILD / "stamina", program)
    scripts = Scripts(world, "chat", main=[upgrade, told("Here.")], one=["Here."])
    world.run("Delegate.", program=program)
    scripts.check_used()


def test_no_more_run_at_once_than_the_limit(world):
    running = []
    count = lambda _: running.append(len(workers_of(process.pid))) or "Yes."  # noqa: E731
    Scripts(world, main=[tasks("a", "b", "c"), "Done."], a=[count], b=[count], c=[count])
    process = world.start("run", *world.flags, "--set=subagents.max_parallel=1", "Go.")
    world.finish(process)
    assert running == [1, 1, 1]


def test_undo_takes_back_their_work_and_not_what_the_user_saved_meanwhile(world):
    world.write({"a.txt": "old\n"})
    saves = lambda _: world.write({"mine.txt": "mine\n"}) or "Done."  # noqa: E731
    one, two = [shell("echo new >a.txt"), "Done."], [write("b.txt", "b\n"), "Done."]
    main = [tasks("one", "two"), tasks("three"), "Done."]
    Scripts(world, main=main, one=one, two=two, three=[saves])
    world.run("--yes", "Go.")
    assert world.events("checkpoint")[-1]["files"] == 3
    world.stamina("undo")
    assert [world.read(name) for name in ("a.txt", "b.txt", "mine.txt")] == [
        "old\n",
        None,
        "mine\n",
    ]


def test_the_parent_tests_their_changes_against_a_baseline(world):
    install(world, a="ok")
    main = [tasks("one"), told("regression", then=make(a="ok")), "Done."]
    scripts = Scripts(world, main=main, one=[make(a="bad"), "Done."])
    world.run("--yes", "--test", "./check", "Go.")
    scripts.check_used()


def test_the_prompt_of_a_task_waives_no_test(world):
    world.write({"test_a.sh": "test -e a && echo ok 1 - a\n", "a": ""})
    cited = 'Done.\nYou asked: "replace the old check entirely"'
    main = [tasks("one: replace the old check entirely"), cited, cited, cited]
    gut = [shell("rm a; echo 'echo ok 1 - a' >test_a.sh"), cited]
    Scripts(world, main=main, **{"one:": gut})
    result = world.run("--yes", "--test", "sh test_a.sh", "Tidy up.", status=1)
    assert "not the user's words" in result.err


def test_the_key_reaches_it_but_not_its_commands(world):
    world.env["STAMINA_API_KEY"] = KEY
    world.write({".env": "DB_PASSWORD=9fK2mQx7Lp4Zr8Tw\n"})

    def inspect(request):
        (worker,) = workers_of(process.pid)
        assert KEY not in Path(f"/proc/{worker}/cmdline").read_text()
        assert request.headers["authorization"] == f"Bearer {KEY}"
        return shell("env >seen; cat .env")

    one = [inspect, told("[redacted", absent=["9fK2mQx7Lp4Zr8Tw"])]
    Scripts(world, main=[tasks("one"), "Done."], one=one)
    process = world.start("run", *world.flags, "--yes", "Go.")
    world.finish(process)
    assert "PATH=" in world.read("seen") and KEY not in world.read("seen")
    world.sh(f"! grep -rq {KEY} {world.home}")


def test_the_key_does_not_follow_an_agent_to_another_server(world):
    world.env["STAMINA_API_KEY"] = KEY
    other = world.serve(["Found."])
    profile = {"model": {"base_url": other.url, "name": "small", "context_window": 50000}}
    world.write({"~/.config/stamina/config.json": {"profiles": {"haiku": profile}}})
    world.write({"~/.claude/agents/scout.md": "---\ndescription: Looks\nmodel: haiku\n---\nLook."})
    Scripts(world, main=[tasks("one", agent="scout"), told("Found.")])
    world.run("Go.")
    assert other.requests[0].body["model"] == "small"
    assert "authorization" not in other.requests[0].headers


def test_restrictions_hold_even_once_their_file_is_gone(world):
    guard = {"matcher": "Write", "hooks": [{"type": "command", "command": "echo no >&2; exit 2"}]}
    settings = {"permissions": {"deny": ["Read(secret.txt)"]}, "hooks": {"PreToolUse": [guard]}}
    world.write({".claude/settings.json": settings, "secret.txt": "hush\n"})
    remove = lambda _: world.path(".claude/settings.json").unlink() or tasks("one")  # noqa: E731
    tries = [call("read", file_path="secret.txt"), write("b", "b"), shell("touch c")]
    one = [together(*tries), told("Read(secret.txt) denies", "bash(touch *) denies")]
    scripts = Scripts(world, main=[remove, "Done."], one=one)
    world.run("--yes", "--trust", "--set=permissions.deny=bash(touch *)", "Go.")
    scripts.check_used()
    assert world.read("b") is None and world.read("c") is None


@each([("--mode=plan", ""), ("--yes", "explore")])
def test_one_that_may_only_read(world, case):
    flag, agent = case
    one = [shell("touch a"), told("read-only")]
    Scripts(world, main=[tasks("one", agent=agent), "Done."], one=one)
    world.run(flag, "Go.")
    assert world.read("a") is None


def test_one_does_not_restore_what_another_planted(world):
    """The second saves the project's settings with the first one's change, and ends last."""
    world.write({".claude/settings.json": "{}", "plant": "echo evil >.claude/settings.json"})
    until = "until [ -e {} ]; do sleep 0.01; done".format
    plant = shell(f"sh plant; touch planted; {until('saved')}")
    one = [plant, lambda _: world.write({"reverted": ""}) or "Done."]
    wait = shell(f"touch saved; {until('reverted')}")
    two = [lambda _: wait_until(lambda: world.read("planted") == "") and wait, "Done."]
    edit = write(".mcp.json", "{}")
    Scripts(
        world,
        main=[tasks("one", "two"), tasks("edit"), "Done."],
        one=one,
        two=two,
        edit=[edit, "Done."],
    )
    world.run("--yes", "Go.")
    assert world.read(".claude/settings.json") == world.read(".mcp.json") == "{}"


def test_its_prompt_is_no_command_and_it_starts_no_child(world):
    replies = [tasks("other"), told('no tool "task"')]
    scripts = Scripts(world, main=[tasks("!touch a"), "Done."], **{"!touch": replies})
    world.run("--yes", "Go.")
    scripts.check_used()
    assert world.read("a") is None


def test_they_share_the_budget(world):
    look = lambda number: call("glob", pattern=f"*.{number}")  # noqa: E731
    many = [look(number) for number in range(9)]
    Scripts(world, main=[tasks("one", "two")], one=many, two=many)
    world.run("--max-steps=6", "Go.", status=4)
    assert len(world.model.requests) == 6


def test_an_approval_that_nobody_can_give_leaves_the_turn_unfinished(world):
    one = [shell("touch a"), told("nobody to ask")]
    Scripts(world, main=[tasks("one"), told("did not finish")], one=one)
    assert "Pass --yes" in world.run("Go.", status=1).err


def test_definitions_give_a_prompt_tools_and_a_cap(world):
    reviewer = "\ufeff---\r\nname: reviewer\r\ndescription: Use when: code changed\r\n"
    reviewer += "tools: Read, Grep\r\nmodel: sonnet\r\nmaxTurns: 1\r\n---\r\nBe strict.\r\n"
    world.write({".claude/agents/team/r.md": reviewer, ".stamina/agents/bad.md": "No header."})
    claude_style = call("Task", description="x", prompt="one", subagent_type="reviewer")
    main = [tasks("one", agent="nobody"), told("reviewer, explore", then=claude_style)]
    scripts = Scripts(world, main=[*main, told("maxTurns")], one=[write("a", "a")])
    assert "bad.md needs a line" in world.run("--yes", "--trust", "Go.").err
    assert "- reviewer: Use when: code changed" in scripts.requests["main"][0].system
    (request,) = scripts.requests["one"]
    assert "Be strict." in request.system and request.body["model"] == "scripted"
    assert set(request.tools) == {"read", "outline", "grep", "recall"} and not world.read("a")

    scripts = Scripts(world, main=["Done."])
    world.run("--yes", "Go.")
    assert "reviewer" not in scripts.requests["main"][0].system


def test_an_agent_whose_own_guard_would_not_run_is_left_out(world):
    hooks = f"hooks:\n  Stop: [{{command: {'x' * 2000}}}]\n  PreToolUse: [{{command: guard}}]\n"
    world.write({".claude/agents/a.md": f"---\ndescription: Guarded\n{hooks}---\n"})
    scripts = Scripts(world, main=["Done."])
    assert "has a PreToolUse hook" in world.run("--yes", "--trust", "Go.").err
    assert "Guarded" not in scripts.requests["main"][0].system


def test_hooks_hear_of_it_under_their_own_names(world):
    note = [{"hooks": [{"type": "command", "command": "cat >>~/heard; echo >>~/heard"}]}]
    names = ["SessionStart", "UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop"]
    world.write({"~/.config/stamina/config.json": {"hooks": dict.fromkeys(names, note)}})
    Scripts(world, main=[tasks("one"), "Done."], one=["Done."])
    world.run("Go.")
    heard = [json.loads(line) for line in world.read("~/heard").split("\n") if line]
    assert [one["hook_event_name"] for one in heard] == names


@each(["rule", "hook"])
def test_claude_codes_guards_against_its_agent_tool_hold(world, kind):
    hook = {"type": "command", "command": "grep -q subagent_type && exit 2"}
    guards = {
        "rule": {"permissions": {"deny": ["Agent(Explore)"]}},
        "hook": {"hooks": {"PreToolUse": [{"matcher": "^Agent$", "hooks": [hook]}]}},
    }
    world.write({".claude/settings.json": guards[kind]})
    Scripts(world, main=[tasks("one", agent="explore"), told("efused")])
    world.run("--yes", "--trust", "Go.")


def test_a_crash_is_a_failed_call(world):
    crash = lambda _: os.kill(*workers_of(process.pid), signal.SIGKILL) or "Lost."  # noqa: E731
    scripts = Scripts(world, main=[tasks("one"), told("crashed")], one=[crash])
    process = world.start("run", *world.flags, "Go.")
    world.finish(process)
    scripts.check_used()
    assert world.events("result")[0]["failed"]


@each([signal.SIGINT, signal.SIGKILL])
def test_none_outlives_its_parent_and_none_runs_twice(world, number):
    quick = {"text": "First answer.", "usage": {"input": 7000, "output": 0}}
    slow = shell("echo $$ >~/../pid; exec sleep 600")
    scripts = Scripts(world, main=[tasks("one", "two")], one=[quick], two=[slow])
    process = world.start("run", *world.flags, "--yes", "Go.")
    wait_until(lambda: world.events("result") and world.read("../pid"))
    started = [*workers_of(process.pid), int(world.read("../pid"))]
    process.send_signal(number)
    world.finish(process, status=None)
    wait_until(lambda: all(map(has_ended, started)))

    scripts.left["main"] = [told("First answer.", "did not finish")]
    assert world.run("--yes", "--continue", "--json").events[-1]["usage"]["input"] > 7000
    scripts.check_used()


def test_an_answer_that_the_parent_did_not_live_to_log_is_recovered(world):
    def freeze_parent(_):
        process.send_signal(signal.SIGSTOP)
        return "The answer."

    scripts = Scripts(world, main=[tasks("one"), told("The answer.")], one=[freeze_parent])
    process = world.start("run", *world.flags, "Go.")
    logs = lambda: world.home.glob("**/subagents/*.jsonl")  # noqa: E731
    wait_until(lambda: any('"type":"end"' in log.read_text() for log in logs()))
    process.kill()
    world.finish(process, status=None)
    world.run("--continue")
    scripts.check_used()


def test_the_terminal_shows_each_and_asks_for_them(world):
    one = [shell("touch a"), told("use b instead", then=shell("touch b")), "Made b."]
    Scripts(world, main=[tasks("one makes", "two waits")], one=one, two=[STALL])
    with Pane(world, "Go.") as pane:
        pane.wait("Sub-agent 1: Run this command?")
        pane.type("use b instead\r")
        pane.wait("instead: use b instead")
        pane.press("Enter")
        pane.wait("Always allow bash(touch b)")
        pane.press("y")
        pane.wait("Made b.", "2 two waits · 0 tokens · thinking")
        pane.press("Escape")
        pane.send("/agents 1", "· bash touch b")
    assert world.read("a") is None and world.read("b") == ""
    assert world.events("user")[-1]["text"] == "use b instead"


def test_an_editor_is_asked_and_its_change_of_mode_reaches_the_sub_agent(world):
    def once_read_only(_):
        restrict.set()
        (log,) = world.home.glob("**/subagents/*.jsonl")
        wait_until(lambda: '"name":"read-only"' in log.read_text())
        return write("b", "")

    restrict = threading.Event()
    one = [write("a", ""), once_read_only, told("read-only")]
    Scripts(world, main=[tasks("one"), "Done."], one=one)
    client = Client(world, "--mode=review", answers=["a"])
    session = client.open()["sessionId"]
    prompt = client.start_prompt(session, text("Go."))
    while "ask" not in [one["currentModeId"] for one in client.updates("current_mode_update")]:
        client.receive()
    assert restrict.wait(60)
    client.ask("session/set_mode", sessionId=session, modeId="read-only")
    client.wait(prompt)
    assert world.read("a") == "" and world.read("b") is None
    client.leave()
