"""Slash commands: in tmux where they need a screen, and otherwise through a pipe."""

import json

from harness import call, each, wait_until
from pane import AT_REST, Pane


def chat(world, *lines, flags=("--yes",), status=0):
    return world.stamina(*world.flags, *flags, stdin="\n".join(lines), status=status)


def write(content, name="a.txt"):
    return call("write", file_path=name, content=content)


def test_undo_takes_back_the_files_and_the_conversation(world):
    third = {"sent": ["first"], "unsent": ["Two."], "text": "Three."}
    world.serve([write("one\n"), "One.", write("two\n"), "Two.", third], rewrites=True)
    with Pane(world, "first") as pane:
        pane.wait("One.")
        pane.send("second", "Two.")
        assert pane.send("/diff", "▌ /diff\n\n  a.txt").count("1 + two") == 2
        pane.send("/undo")
        wait_until(lambda: "second" in pane.wait("restored a.txt").rpartition("To take this")[2])
        assert world.read("a.txt") == "one\n"
        pane.type(" again\r")
        pane.wait("Three.", AT_REST)
    assert world.events("user")[-1]["text"] == "second again"


def test_undo_asks_before_it_overwrites_the_users_edit(world):
    world.write({"a.txt": ""})
    world.serve([write("b\n", "b.txt"), "Written."])
    with Pane(world, "Write.") as pane:
        pane.wait("Written.", AT_REST)
        world.write({"b.txt": "mine\n"})
        pane.send("/undo")
        pane.wait("Overwrite your own changes")
        assert world.read("b.txt") == "mine\n"
        pane.press("y")
        pane.wait("are back at")
    assert world.read("b.txt") is None


def test_rewind_picks_a_checkpoint_and_what_to_take_back(world):
    world.serve(
        [write("one\n"), "One.", write("two\n"), "Two.", {"sent": ["Two."], "text": "Yes."}]
    )
    with Pane(world, "first") as pane:
        pane.wait("One.")
        pane.send("second", "Two.")
        pane.send("/rewind")
        pane.wait("which checkpoint?")
        pane.type("after turn 1\r")
        pane.wait("Take back what?")
        pane.press("f")
        pane.wait("restored a.txt")
        pane.send("Remember?", "Yes.")
    assert world.read("a.txt") == "one\n"


def test_new_and_resume_from_a_list(world):
    fresh = {"unsent": ["apples"], "text": "Pears."}
    back = {"sent": ["apples"], "unsent": ["pears"], "text": "Back."}
    world.serve(["Apples.", fresh, back], rewrites=True)
    with Pane(world, "about apples") as pane:
        pane.wait("Apples.")
        pane.send("/new", "new session")
        pane.send("about pears", "Pears.")
        pane.send("/resume")
        pane.wait("which session?", "1 turn   about apples")
        pane.press("Enter")
        assert pane.send("more", "Back.").count("Apples.") == 2


def test_fork_leaves_the_original_alone(world):
    world.serve(["One.", "Two."])
    chat(world, "first", "/fork", "second")
    assert sorted("Two." in log.read_text() for log in world.logs()) == [False, True]


def test_model_profile_and_mode_hold_in_a_new_session(world):
    world.write({"~/.config/stamina/config.json": {"profiles": {"big": {"model": {"name": "xl"}}}}})
    model = world.serve(["1", "2", "3", write("a"), "Refused."], rewrites=True)
    lines = ["a", "/model other", "b", "/profile big", "c", "/mode read-only", "/new", "d"]
    chat(world, *lines, flags=[])
    assert [each.body["model"] for each in model.requests] == ["scripted", "other", *["xl"] * 3]
    assert world.read("a.txt") is None


def test_the_later_choice_of_model_or_profile_wins_and_a_failed_one_changes_nothing(world):
    profiles = {"big": {"model.name": "xl"}, "bad": {"model.name": "no", "model.base_url": "x"}}
    world.write({"~/.config/stamina/config.json": {"profiles": profiles}})
    model = world.serve(["1", "2", "3"], rewrites=True)
    lines = ["/profile big", "/model other", "a", "/profile bad", "/new", "b", "/profile big", "c"]
    chat(world, *lines, status=None)
    assert [each.body["model"] for each in model.requests] == ["other", "other", "xl"]


def test_a_model_is_picked_and_shift_tab_changes_the_mode(world):
    pages = {"/v1/models": {"data": [{"id": "scripted"}, {"id": "bigger"}]}}
    model = world.serve([call("bash", command="touch a"), "Unasked."], pages=pages)
    with Pane(world, "/model") as pane:
        pane.wait("which model?")
        pane.type("big\r")
        pane.wait("bigger · ask")
        pane.press("BTab")
        pane.wait("bigger · auto")
        pane.send("Touch.", "Unasked.")
    assert model.requests[0].body["model"] == "bigger" and world.read("a") == ""


def test_pins_outlast_compact_and_context_tells_of_both(world):
    after = {"sent": ["Never edit vendor"], "unsent": ["filler", "Use tabs"], "text": "Kept."}
    long = " ".join(f"filler{number}" for number in range(2000))
    model = world.serve([long, long, long, "Short.", after], summaries=["Talk."], rewrites=True)
    lines = ["/pin Use tabs", "/pin Never edit vendor", "a", "/unpin 1", "b", "c", "d"]
    lines += ["/compact the parser", "/context", "e"]
    result = chat(world, *lines, flags=["--compaction", "summary"])
    assert "the parser" in model.summary_requests[0].raw
    assert (
        "Compacted" in result.err and "1. Never edit vendor" in result.out.split("Compactions")[1]
    )


def test_goal_works_until_its_command_passes(world):
    world.serve(["Done, I think.", write("ok\n"), "Done now."])
    result = chat(world, "/goal make the file --verify 'test -f a.txt'", "/goal", "/plan")
    assert world.read("a.txt") == "ok\n"
    assert "make the file" in result.out and "no plan" in result.out


def test_goal_takes_a_plan_and_no_slip_starts_one(world):
    world.write({"my plan.json": {"nodes": [{"id": "lexer", "label": "Tokens"}]}})
    world.serve([{"expect": ["lexer", "when `echo --plan x` passes"]} | write("ok\n"), "Done."])
    slips = ["/goal --verify true", "/goal x --verify", "/goal x --plan a --plan b"]
    goal = "/goal don't stop --verify 'echo --plan x' --plan \"my plan.json\""
    result = chat(world, *slips, goal, "/goal status", "/goal stop")
    assert result.err.count("stamina: ") == len(slips)
    assert "Goal: don't stop\n" in result.out and result.out.endswith("There is no goal.\n")


def test_goal_resume_takes_a_new_plan_and_keeps_the_objective(world):
    world.write({"plan.json": {"nodes": [{"id": "lexer"}]}})
    world.serve([write("ok\n"), "Done.", {"expect": ["port it", "lexer"], "text": "Done."}])
    lines = ["/goal port it --verify true", "/goal resume --verify false"]
    assert "keeps its command" in chat(world, *lines, "/goal resume --plan plan.json").err


def test_a_round_s_verdict_is_shown_once(world):
    world.serve(["Done, I think.", write("ok\n"), "Done now."])
    with Pane(world, "/goal make the file --verify 'cat a.txt'") as pane:
        shown = pane.wait("is met")
    assert "No such file" in shown and "`cat a.txt`" not in shown


def test_test_sets_and_runs_the_command(world):
    world.serve([write("ok\n"), {"expect": ["Tests ran"], "text": "Done."}])
    result = chat(world, "/test cat a.txt", "Write.", "/test off", "/test", status=2)
    assert [event["passed"] for event in world.events("tests")] == [False, True]
    assert "No such file" in result.out and "no test command" in result.err


def test_jobs_are_listed_and_stopped(world):
    world.serve([call("bash", command="sleep 1000", background=True), "Started."])
    listed, rest = chat(world, "Go.", "/jobs", "/jobs stop 1", "/jobs").out.split("is stopped")
    assert "sleep 1000" in listed and "No job" in rest


def test_the_model_hears_of_a_shell_command(world):
    world.serve([{"expect": ["echo $((6 * 7))", "42"], "text": "Heard."}])
    assert chat(world, "!echo $((6 * 7))", "What was it?").out == "42\nHeard.\n"


def test_init_and_a_skill_are_prompts(world):
    skill = "---\nname: deploy\ndescription: Ship it\n---\nRun the release script.\n"
    world.write({"~/.claude/skills/deploy/SKILL.md": skill})
    replies = [["AGENTS.md"], ["Run the release script.", "to staging"]]
    model = world.serve([{"expect": texts, "text": "Done."} for texts in replies])
    assert "Ship it" in chat(world, "/help", "/init", "/deploy to staging").out
    assert len(model.requests) == 2


def test_a_custom_command_is_a_prompt_that_the_model_is_not_offered(world):
    world.write({".claude/commands/review.md": "\ufeffLook for bugs in $ARGUMENTS.\r\n"})
    world.write({"~/.claude/commands/config.md": "---\ndescription: Mine\n---\nTidy the config."})
    world.serve([{"unsent": ["Skills"], "text": "Done."}] * 2)
    assert "no /review" in chat(world, "/review a.c", status=2).err
    result = chat(world, "/help", "/reveiw", "/review a.c", "/config", flags=["--trust"])
    assert "Look for bugs" in result.out and "Did you mean /review?" in result.err
    prompts = [event["text"] for event in world.events("user")]
    assert prompts == ["Look for bugs in a.c.", "Tidy the config."]


def test_habits_from_other_agents_never_reach_the_model(world):
    servers = {"docs": {"command": "true", "disabled": True}}
    world.write({"~/.config/stamina/config.json": {"mcpServers": servers}})
    world.serve([])
    for words in [["help", "goal"], ["resume"], ["login"]]:
        assert f"no command `{words[0]}`" in world.stamina(*world.flags, *words, status=2).err
    assert "named in .mcp.json" in world.stamina("mcp", "add", "x", status=2).err
    result = chat(world, "/quti", "/model", "/mcp", status=2)
    assert "mean /quit?" in result.err and "/model NAME" in result.err
    assert "docs (disabled)" in result.out
    with Pane(world) as pane:
        pane.send("exit")
        pane.wait("exit 0")


def test_export_writes_either_format(world):
    world.serve(["It is <b>."])
    chat(world, "Which tag?", "/export a.md", "/export a.HTML")
    assert "there already" in chat(world, "/export a.md", flags=["--continue"], status=2).err
    assert "Which tag?" in world.read("a.md") and "It is &lt;b&gt;." in world.read("a.HTML")


def test_slips_are_named_and_paths_go_to_the_model(world):
    prompts = ["/etc/hosts is wrong", " /undo", "![a](b.png)"]
    world.serve(["Seen."] * 3)
    slips = ["/compcat", "/undo 3", "/unpin x", "/mode wild", "/resume nothing", "/jobs x", "/undo"]
    result = chat(world, *slips, *prompts)
    assert result.err.count("stamina: ") == len(slips) and "Did you mean /compact?" in result.err
    assert [event["text"] for event in world.events("user")] == prompts
    assert "stamina rollback" in world.stamina("rollbak", status=2).err


def test_a_script_saved_on_windows_reads_the_same(world):
    world.serve(["Seen."])
    assert chat(world, "\ufeff/JOBS\r", "\r", "Hello\r", "").out == "No job is running.\nSeen.\n"
    assert [event["text"] for event in world.events("user")] == ["Hello"]


@each(["not UTF-8", "over 16 MiB"])
def test_a_line_that_cannot_be_read_ends_a_script_with_status_2(world, fault):
    world.serve(["Seen."])
    line = b"caf\xe9" if fault == "not UTF-8" else b"x" * (17 << 20)
    result = world.stamina(*world.flags, stdin=b"Hello\n" + line + b"\nUnsent\n", status=2)
    assert fault in result.err and result.out == "Seen.\n"


@each(["Hello", "/jobs"])
def test_a_script_fails_if_its_output_cannot_be_written(world, line):
    world.serve(["Seen."])
    command = f"echo {line} | stamina {' '.join(world.flags)} 2>&1 >/dev/full; echo status $?"
    told = world.sh(command)
    assert "cannot write the output" in told and "status 1" in told


def test_an_empty_input_is_remarked_on(world):
    world.serve([])
    assert "the input is empty" in chat(world, "", " ").err
    assert not chat(world, "/jobs").err and not world.logs()


def test_what_is_piped_beside_a_prompt_is_part_of_it(world):
    world.serve([{"expect": ["Review.\n\n!touch a\n/exit"], "text": "Fine."}])
    result = chat(world, "!touch a", "/exit", flags=["--json", "Review."])
    assert "Fine." in json.dumps(result.events) and world.read("a") is None
