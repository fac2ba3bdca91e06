"""Reading and typing, with the real program in tmux."""

import json
import os
import signal
import threading

from harness import FIXTURES, call, each, has_ended, wait_until
from pane import AT_REST, Pane

UNTIL_RELEASED = "echo started$((1 + 1)); until [ -e ~/released ]; do sleep 0.05; done"


def half_a_reply(text):
    return {"events": [{"choices": [{"delta": {"content": text}}]}], "stall": 1}


def said(world):
    return [event["text"] for event in world.events("user")]


def test_a_paste_is_one_message_and_is_never_sent_by_itself(world):
    long = "".join(f"line {number}\t日本\n" for number in range(2000))
    world.serve(["Seen."])
    with Pane(world) as pane:
        pane.wait(AT_REST)
        pane.paste("first\n/exit\n")
        pane.paste(long)
        pane.wait("› first\n  /exit\n  [paste 1: 2000 lines]")
        assert not world.model.requests
        pane.type("end\r")
        pane.wait("Seen.", "more lines")
    assert said(world) == [f"first\n/exit\n{long}end"]


@each(["Escape", "C-c"])
def test_an_interrupt_in_mid_stream_loses_nothing(world, key):
    world.serve([half_a_reply("The first half"), {"sent": ["The first half"], "text": "The rest."}])
    with Pane(world, "Tell me.") as pane:
        pane.wait("The first half")
        pane.type("queued\rdraft")
        pane.wait("at the next step: queued", "› draft")
        pane.press(key)
        shown = pane.wait("Interrupted", "› queued\n  draft")
        assert shown.count("The first half") == 1
        pane.press("Enter")
        pane.wait("The rest.")
    assert said(world) == ["Tell me.", "queued\ndraft"]


def test_a_command_s_output_does_not_linger_into_the_next_turn(world):
    world.serve([{"events": [], "stall": 0}])
    with Pane(world) as pane:
        pane.send("!echo x$((6 * 7))", "x42")
        drawn = pane.record()
        pane.send("Think.")
        wait_until(lambda: "Thinking" in drawn())
        assert "x42" not in drawn() and "Running" not in drawn()
        assert pane.wait("Thinking").count("x42") == 1


def test_an_interrupt_in_mid_command_ends_it_and_keeps_its_output(world):
    command = "echo $$ >pid; " + UNTIL_RELEASED
    world.serve([call("bash", command=command), {"expect": ["started2"], "text": "Going on."}])
    with Pane(world, "--yes", "Run it.") as pane:
        pane.wait("│ started2")
        pane.press("Escape")
        pane.wait("Interrupted")
        wait_until(lambda: not os.path.exists(f"/proc/{world.read('pid').strip()}"))
        pane.send("/continue", "Going on.")


def test_steering_arrives_at_the_next_step_and_a_command_after_the_turn(world):
    steered = {"expect": ["started2", "use tabs"], "absent": ["/cost"], "text": "Tabs it is."}
    world.serve([call("bash", command=UNTIL_RELEASED), steered])
    with Pane(world, "--yes", "Run it.") as pane:
        pane.wait("│ started2")
        pane.type("/cost\ruse tabs\r")
        pane.wait("after this turn: /cost", "at the next step: use tabs")
        world.write({"~/released": ""})
        shown = pane.wait("Tokens in", "turn 1")
        assert shown.index("▌ use tabs") < shown.index("Tabs it is.") < shown.index("▌ /cost")


def test_a_command_is_declined_allowed_once_and_allowed_for_good(world):
    a, b, c = (call("bash", command=f"echo >>{name}") for name in "abc")
    world.serve([a, b | {"expect": ["declined"]}, c, c, "Done."])
    with Pane(world, "Touch.") as pane:
        for name, keys in {"a": ["n"], "b": ["Enter"], "c": ["Down", "Enter"]}.items():
            pane.wait(f"Run this command?\n    echo >>{name}", "a  Always allow")
            assert world.read(name) is None
            pane.press(*keys)
        pane.wait("Done.")
        assert pane.value("window_bell_flag") == "1"
    assert [world.read(name) for name in "abc"] == [None, "\n", "\n\n"]


def test_escape_at_a_question_stops_the_turn(world):
    world.write({".env": "KEY=1\n"})
    world.serve([call("read", file_path=".env")])
    with Pane(world, "Read.") as pane:
        pane.wait("? Allow read?")
        pane.press("Escape")
        pane.wait("Interrupted", AT_REST)
    assert "KEY=1" not in json.dumps(world.events())


def test_a_question_hides_nothing_of_a_command(world):
    tall = "".join(f"echo row{number}\n" for number in range(40))
    world.serve([call("bash", command=f"{tall}echo \x1b]0; touch hidden\u200b\a")])
    with Pane(world, "Run.") as pane:
        shown = pane.wait("esc to stop")
        assert "]0; touch hidden<U+200B>" in shown
        assert all(shown.count(f"    echo row{number}\n") == 1 for number in range(40))


def test_a_question_waits_for_whoever_is_writing(world):
    writing = threading.Event()
    world.serve([lambda _: writing.wait() and call("bash", command="touch a"), "Left alone."])
    with Pane(world, "Touch.") as pane:
        pane.wait("Type to steer")
        pane.type("my draft")
        pane.wait("› my draft")
        drawn = pane.record()
        writing.set()
        pane.wait("Run this command?")
        wait_until(lambda: "opens when you pause" in drawn())
        pane.press("n")
        pane.wait("Left alone.", "› my draft\n")


def test_resizing_leaves_one_copy_of_everything(world):
    draft = "a draft with 日本語 that is long enough to need several rows of a narrow terminal"
    world.serve(["\n".join(f"row {number}." for number in range(40))])
    with Pane(world, "Count.", columns=160) as pane:
        pane.wait("row 39.", AT_REST)
        pane.type(draft)
        pane.wait(draft)
        for columns, row in [
            (40, "\n  enough to need several"),
            (100, draft),
            (24, "\n  of a narrow"),
        ]:
            pane.resize(columns)
            shown = pane.wait(row)
            for text in ("row 0.", "row 39.", "a draft", "of 200k"):
                assert shown.count(text) == 1, (columns, text)


def test_escape_sequences_never_reach_the_terminal(world):
    noise = "\x1b]2;taken\a\x1b[?1049h\x1b[41m"
    world.write({"noise": f"out{noise}put\n"})
    written = call("write", file_path=f"f{noise}.txt", content=f"fi{noise}le\n")
    world.serve([call("bash", command="cat noise; false"), written, f"re{noise}ply"])
    with Pane(world, "--yes", "Go.") as pane:
        pane.wait("│ output", "+ file", "reply")
        assert "taken" not in pane.value("pane_title") and pane.value("alternate_on") == "0"
        assert "[41m" not in pane.styled


@each(["", "1"])
def test_no_color(world, value):
    world.env["NO_COLOR"] = value
    world.serve([call("write", file_path="a.c", content="int a;\n"), "```c\nreturn 0;\n```"])
    with Pane(world, "Go.") as pane:
        pane.wait("+ int a;", "return 0;", AT_REST)
        assert ("\x1b[32m" in pane.styled) == ("\x1b[35mreturn" in pane.styled) == (not value)


@each(["C-d", "C-c C-c", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_the_terminal_is_restored(world, way):
    world.serve([half_a_reply("Half") if way.startswith("SIG") else "Half"])
    with Pane(world, "Go.") as pane:
        if way.startswith("SIG"):
            pane.wait("Half")
            os.kill(pane.pid, signal.Signals[way])
        else:
            pane.wait("Half", AT_REST)
            pane.press(*way.split())
        pane.assert_restored({"SIGTERM": 130, "SIGHUP": 130, "SIGQUIT": 131}.get(way, 0))


def test_the_program_ends_with_its_terminal(world):
    # A hang-up comes with SIGCONT, which can cancel the stop that the leak check waits for.
    world.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    world.serve([call("bash", command=UNTIL_RELEASED)])
    with Pane(world, "--yes", "Run it.") as pane:
        pane.wait("│ started2")
        pane.close()
    wait_until(lambda: has_ended(pane.pid))
    assert world.events("end")[0]["status"] == 130


def test_earlier_messages_outlast_the_program(world):
    world.env["STAMINA_API_KEY"] = key = "sk-0123456789abcdefghij"
    world.env["DB_PASSWORD"] = password = 'x9"Tr0ub4dor\\3'
    world.serve(["One."])
    with Pane(world) as pane:
        pane.send(f"the newest {key} {password}", "One.")
    (path,) = world.path("~/.local/state/stamina/typed").iterdir()
    assert key not in path.read_text() and "Tr0ub4dor" not in path.read_text()
    path.write_bytes((FIXTURES / "typed-1.jsonl").read_bytes() + path.read_bytes())
    with Pane(world) as pane:
        pane.wait(AT_REST)
        pane.press("Up")
        pane.wait("› the newest")
        pane.press("C-u", "C-r", "p", "a", "r", "s", "Enter")
        pane.wait("› fix the parser\n  and add a test")


def test_files_and_commands_are_completed(world):
    world.write({"src/parser.c": "", "out/parser.o": "", ".gitignore": "out/\n"})
    world.serve(["Seen."])
    with Pane(world) as pane:
        pane.send("/cos", "Tokens in")
        pane.type("see @pars")
        assert "parser.o" not in pane.wait("› src/parser.c")
        pane.type("\tand out/\t\t\r")
        pane.wait("Seen.")
    assert said(world) == ["see @src/parser.c and out/parser.o"]


def test_a_message_is_written_in_the_editor(world):
    world.env["EDITOR"] = "sed -i 's/draft/two\\nlines/'"
    world.serve(["Seen."])
    with Pane(world) as pane:
        pane.wait(AT_REST)
        pane.type("a draft\a")
        pane.wait("› a two\n  lines")
        pane.type("\\\rthree\r")
        pane.wait("Seen.")
    assert said(world) == ["a two\nlines\nthree"]


def test_trust_and_a_red_baseline_are_asked_about(world):
    world.write({".stamina/config.json": {"model": {"price": {"input": 100, "output": 100}}}})
    world.write({"Makefile": "test:\n\t@grep good a || { echo it is bad; false; }\n", "a": ""})
    write = [
        call("write", file_path="b", content=""),
        call("write", file_path="a", content="good"),
    ]
    world.serve([*write, "Mended."])
    with Pane(world, "--test", "make test", "Mend it.", rows=40) as pane:
        for question, key in [("Trust this", "o"), ("fail before any", "f")]:
            pane.wait(question, "esc to stop")
            pane.press(key)
        pane.wait("✗ tests", "│ it is bad", "◇ checkpoint", "✓ tests", "Mended.", " · $0.")


def test_a_failure_is_shown_once_and_ctrl_o_shows_all_of_it(world):
    plan = call("plan", units=[{"id": "a", "text": "Mend it"}])
    world.serve([plan, call("write", file_path="a", content=""), "Done.", "Done."])
    test = "test ! -e a || { seq -f 'fault %g' 9; false; }"
    with Pane(world, "--test", test, "--retries", "1", "Go.") as pane:
        shown = pane.wait("● plan\n  │ ", "ctrl-o shows them", "red after 1 retry", AT_REST)
        assert shown.count("│ fault 1") == 1 and "fault 9" not in shown
        pane.press("C-o")
        pane.wait("│ fault 9")


def test_suspending_gives_the_terminal_back_and_keeps_the_draft(world):
    world.serve([])
    with Pane(world, job_control=True) as pane:
        pane.wait(AT_REST)
        pane.type("my draft\x1a")
        assert "my draft" not in pane.wait("stop 148")
        assert world.read("~/before") == world.read("~/stopped")
        pane.press("Enter")
        pane.wait("› my draft")


def test_a_retry_is_shown_and_can_be_interrupted(world):
    world.serve([{"status": 429, "headers": {"Retry-After": "50"}}])
    with Pane(world, "Go.") as pane:
        pane.wait("↻ ")
        pane.press("Escape")
        pane.wait("Interrupted", AT_REST)


def test_a_model_that_cannot_be_used_leaves_the_prompt_open(world):
    with Pane(world, flags=["--api", "anthropic", "--base-url", "nonsense"]) as pane:
        pane.wait("✗ the base URL", "no model")
        pane.send("!echo $((6 * 7))", "42")
