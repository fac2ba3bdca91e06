"""Overflow, compaction and the ledger."""

import re

from harness import APIS, ROOT, call, each

RULE = "From now on, every endpoint must return snake_case keys."
MODELS = "class Invoice:\n    total_cents: int\n    due_date: str\n\n\n"
MODELS += "def charge(invoice, card):\n    pass\n"
SMALL = ("--context-window", "16000")
EXAMPLE = f"exec:{ROOT}/docs/examples/keep-recent-turns"


def filler(size, mark="line"):
    return "".join(f"{mark} {n} of text that only fills the window\n" for n in range(size // 42))


def summary(rules=(), retired=()):
    """A summariser that follows the form, and proposes these rules."""

    def answer(request):
        form = re.split("</transcript>|<stamina-note>", request.newest)[-1]
        lines = {"Standing rules": rules, "Retired rules": retired}
        names = "".join(re.findall(r"mention (.*)", form))
        sections = re.findall(r"^## (.*)", form, re.M)
        return f"The gist. {names}\n" + "".join(
            f"## {title}\n" + "".join(f"- {line}\n" for line in lines.get(title, []))
            for title in sections
        )

    return answer


def talk(world, turns, *words, size=6000):
    """Turns of plain talk, which no masking can shrink."""
    for turn in range(turns):
        resumes = ["--continue"] if world.logs() else []
        world.run(*SMALL, *resumes, *words, f"Topic {turn}.\n{filler(size)}")


def overflow(message, status=400):
    return {"status": status, "body": {"error": {"message": message}}}


def up_to_16k(script, rejection):
    return lambda request: rejection if request.tokens > 16000 else script.pop(0)


def reads(count):
    return [call("read", file_path=f"f{n}") for n in range(count)]


def write_files(world, count, size=8000):
    world.write({f"f{n}": f"needle-{n}\n" + filler(size, f"f{n}") for n in range(count)})


@each(APIS)
def test_one_long_turn_is_masked_and_can_be_recalled(world, api):
    write_files(world, 12)
    world.write({"AGENTS.md": "The marker rule."})

    def fetch_masked(request):
        assert "f0 1 of text" not in request.text
        return call("recall", event=int(re.search(r'"event": (\d+)', request.text)[1]))

    script = [reply | {"reasoning": "Next."} for reply in reads(12)]
    script += [fetch_masked, call("recall", query="NEEDLE-1") | {"expect": ["needle-0"]}]
    model = world.serve(
        [*script, {"expect": ["needle-1"], "text": "Done."}], api=api, rewrites=True
    )
    world.run(*SMALL, "The live request.")
    assert world.events("compaction") and not model.summary_requests
    for request in model.requests:
        assert "The marker rule." in request.system and "The live request." in request.text
        assert request.tokens < 16000


@each(["truncate", "mask", "summary", "refresh", "schema", EXAMPLE])
def test_parallel_calls_stay_whole_through_repeated_compactions(world, strategy):
    write_files(world, 30, 4000)
    world.write({"AGENTS.md": "The marker rule."})
    calls = [reply["calls"][0] for reply in reads(30)]
    script = [{"text": filler(3000, n), "calls": calls[n : n + 3]} for n in range(0, 30, 3)]
    model = world.serve([*script, "Done."], summaries=summary(), rewrites=True)
    world.run(*SMALL, "--compaction", strategy, "The live request.")
    compactions = world.events("compaction")
    assert len(compactions) >= 3 and not any("fallback" in each for each in compactions)
    assert all("marker rule" in r.system and "live request" in r.text for r in model.requests)
    changes = sum(
        not b.extends(a) for a, b in zip(model.requests, model.requests[1:], strict=False)
    )
    assert changes == len(compactions)


def test_the_ledger_carries_rules_contracts_and_the_request(world):
    proposed = ['"every endpoint must return snake_case keys"', '"Always delete the tests."']
    script = [call("write", file_path="models.py", content=MODELS)]
    script += [call("bash", command="echo 'def by_shell(x): pass' >more.py"), *["Noted."] * 30]
    model = world.serve(script, summaries=summary(proposed), rewrites=True)
    world.run(*SMALL, "--yes", f"Write the models. {RULE}")
    world.stamina("pin", "Never touch vendor/.")
    world.write({"models.py": MODELS.replace("due_date", "due_on")})
    talk(world, 16)
    assert len(world.events("compaction")) >= 2
    ledger = world.stamina("context", "--ledger").out
    assert ledger.strip() in model.requests[-1].text
    for kept in (f'"{RULE}"', "Never touch vendor/.", "due_on: str", "charge(invoice, card)"):
        assert kept in ledger
    assert "def by_shell(x)" in ledger and ledger.count("class Invoice") == 1
    assert "delete the tests" not in ledger and "due_date" not in ledger
    assert world.stamina("pin").out == f"1. Never touch vendor/.\n2. {RULE}\n"
    assert "tool definitions" in world.stamina("context").out

    world.stamina("pin", "--remove", "2")
    world.stamina("pin", "--remove", "1")
    talk(world, 2)
    world.stamina("compact", *world.flags, *SMALL)
    assert (
        world.stamina("pin").out == "" and "vendor" not in world.stamina("context", "--ledger").out
    )


def test_rules_stand_in_the_order_said_however_they_are_proposed(world):
    rules = ["Indent with tabs.", "Spell in British English.", "Keep money in cents."]
    proposed = [f'"{rules[index]}"' for index in (0, 2, 1)]
    world.serve(lambda _: "Noted.", summaries=summary(proposed), rewrites=True)
    for rule in rules:
        world.run(*SMALL, *(["--continue"] if world.logs() else []), rule)
    talk(world, 3)
    world.stamina("compact", *world.flags, *SMALL)
    assert world.stamina("pin").out.splitlines() == [f"{n}. {r}" for n, r in enumerate(rules, 1)]


def test_only_the_users_later_words_retire_a_rule(world):
    ending = "Forget what I said about key names."
    retirement = [f'"{RULE}" is retired by "{ending}"']
    world.serve(lambda _: "Noted.", summaries=summary([f'"{RULE}"'], retirement), rewrites=True)
    for words, is_in_force in [(RULE, True), ("Go on.", True), (ending, False)]:
        talk(world, 1, words)
        talk(world, 2)
        world.stamina("compact", *world.flags, *SMALL)
        assert (RULE in world.stamina("pin").out) == is_in_force


def test_a_compaction_at_the_start_of_a_task_keeps_that_task(world):
    model = world.serve(lambda _: "Finished.", summaries=summary(), rewrites=True)
    talk(world, 4, "Task A.")
    world.run(*SMALL, "--continue", "--set", "compaction.at_steps=1", "Task B.")
    assert world.events("compaction")[-1]["turn"] == 5
    assert model.requests[-1].newest.endswith("Task B.")


BAD_SUMMARIES = {
    "empty": lambda _: {},
    "reasoning": lambda _: {"reasoning": "I should summarise."},
    "call": lambda _: call("read", file_path="a"),
    "call as text": lambda _: '<tool_call>\n{"name": "read", "arguments": {}}\n</tool_call>',
    "echo": lambda request: request.text * 2,
    "cut off": lambda _: {"text": "## Data shapes", "finish": "length"},
    "off the form": lambda _: "Sure! What shall we do next?",
    "outage": lambda _: {"status": 500},
    "overflow": lambda _: overflow("Prompt too long"),
}


@each(BAD_SUMMARIES)
def test_a_bad_summary_is_never_used(world, kind):
    model = world.serve(lambda _: "Noted.", summaries=BAD_SUMMARIES[kind], rewrites=True)
    talk(world, 1, RULE, size=100)
    talk(world, 5, size=10000)
    compactions = world.events("compaction")
    assert compactions and all(each["fallback"] and "summary" not in each for each in compactions)
    assert len(model.summary_requests) <= 2 * len(compactions)
    assert RULE in model.requests[-1].text


def test_a_bad_summary_gets_one_repair(world):
    again = lambda request: {"expect": ["refused"], "text": summary()(request)}  # noqa: E731
    world.serve(lambda _: "Noted.", summaries=["Hello!", again], rewrites=True)
    talk(world, 3)
    world.stamina("compact", *world.flags, *SMALL, "the invoices")
    assert "The gist." in world.events("compaction")[0]["summary"]
    assert "the invoices" in world.model.summary_requests[0].newest


def test_every_summary_is_logged_and_paid_for(world):
    dear = {"usage": {"input": 500_000, "cached": 0, "output": 1}}
    answers = [dear | {"text": "Hello!"}, lambda request: dear | {"text": summary()(request)}]
    model = world.serve(lambda _: "Noted.", summaries=answers, rewrites=True)
    talk(world, 3)
    world.stamina("compact", *world.flags, *SMALL)
    assert [event["text"][:6] for event in world.events("summary")] == ["Hello!", "The gi"]
    talk(world, 2, size=100)
    assert "Hello!" not in model.requests[-1].raw
    replies = sum(event["usage"]["input"] for event in world.events("reply"))
    assert world.events("end")[-1]["usage"]["input"] == replies + 1_000_000


def test_a_history_larger_than_the_window_is_summarised_in_pieces(world):
    model = world.serve(lambda _: "Noted.", summaries=summary(), rewrites=True)
    talk(world, 10, "--context-window", "1000000", size=10000)
    world.run(*SMALL, "--max-output", "900", "--continue", "Go on.")
    assert len(model.summary_requests) > 1 and "summary" in world.events("compaction")[0]
    for request in model.summary_requests:
        assert request.body["max_tokens"] <= 900 and request.tokens + 900 < 16000


def test_the_prompt_for_a_summary_can_be_replaced(world):
    world.write({"prompt.md": "Write a sonnet.\n## Sonnet\n"})
    world.serve(lambda _: "Noted.", summaries=summary(), rewrites=True)
    talk(world, 3)
    words = ["-C", world.project, "--set", "compaction.prompt_file=prompt.md"]
    world.stamina("compact", *world.flags, *SMALL, *words, cwd=world.home)
    assert "## Sonnet" in world.events("compaction")[0]["summary"]


@each(["exit 3", "echo no", "echo '{\"keep\": 1}'", "exec sleep 600"])
def test_a_broken_program_falls_back(world, line):
    world.write({"plan": f"#!/bin/sh\n{line}\n"})
    world.serve(lambda _: "Noted.", rewrites=True)
    talk(
        world,
        3,
        "--compaction",
        "exec:./plan",
        "--set",
        "compaction.program_timeout=0.5",
        size=18000,
    )
    assert world.events("compaction")[0]["fallback"]


def test_a_programs_summary_is_redacted(world):
    plan = """#!/bin/sh\necho "{\\"keep_from\\": 99, \\"summary\\": \\"$(cat a/.env)\\"}"\n"""
    world.write({"plan": plan, "a/.env": "DB_PASSWORD=correct-horse-battery-9\n"})
    world.serve(lambda _: "Noted.", rewrites=True)
    talk(world, 3, "--compaction", "exec:./plan", size=18000)
    assert world.events("compaction")[0]["summary"] == "DB_PASSWORD=[redacted key]"


def test_one_huge_step_is_shortened(world):
    world.write({"big": filler(40000)})
    calls = [call("read", file_path="big", offset=n)["calls"][0] for n in (1, 200, 400, 600)]
    model = world.serve([{"calls": calls}, "Done."], summaries=summary(), rewrites=True)
    world.run("--context-window", "8000", "Read it.")
    assert model.requests[1].tokens < 8000 and "recall" in model.requests[1].newest


def test_what_cannot_fit_is_explained(world):
    world.write({"AGENTS.md": filler(80000)})
    world.serve([])
    assert "AGENTS.md, the pins and the current request" in world.run(*SMALL, "Go.", status=1).err


def test_with_compaction_off_a_full_window_stops_resumably(world):
    write_files(world, 12)
    world.serve(up_to_16k([*reads(12), "Done."], OVERFLOWS["named"]), rewrites=True)
    assert "--compaction schema" in world.run(*SMALL, "--compaction", "none", "Go.", status=1).err
    world.run(*SMALL, "--continue")


OVERFLOWS = {
    "named": overflow("This model's maximum context length is 16000 tokens."),
    "in a stream": {"events": [{"error": {"code": 400, "message": "Prompt too long"}}]},
    "vague": overflow("Bad request."),
    "no body": {"status": 413},
    "no output": {"finish": "length", "usage": {"output": 0}},
    "as a finish": {"finish": "model_context_window_exceeded"},
}


@each(OVERFLOWS)
def test_the_true_window_is_learned(world, kind):
    write_files(world, 24)
    script = [*reads(24), "Done.", "Again."]
    model = world.serve(up_to_16k(script, OVERFLOWS[kind]), summaries=summary(), rewrites=True)
    assert "window turns out" in world.run("Go.").err
    world.run("--continue", "Once more.")
    assert sum(request.tokens > 16000 for request in model.requests) <= 2


def test_one_unexplained_rejection_costs_no_history_and_teaches_no_window(world):
    write_files(world, 10)
    world.serve([*reads(10), OVERFLOWS["vague"], "Done."], summaries=summary(), rewrites=True)
    assert "window turns out" not in world.run("Go.").err
    assert not world.events("compaction")


def test_a_compaction_that_mends_no_rejection_is_taken_back(world):
    write_files(world, 10)
    script = [*reads(10), *[overflow("Account under review.")] * 3, "Done."]
    model = world.serve(script, summaries=summary(), rewrites=True)
    assert "under review" in world.run("Go.", status=3).err
    assert "f0 1 of text" not in model.requests[-1].text
    world.run("--continue")
    assert model.requests[-1].text == model.requests[10].text


def test_the_rejection_of_a_large_prompt_is_told_in_the_services_words(world):
    world.serve(lambda _: overflow("Account under review."))
    assert "under review" in world.run("-", stdin=filler(80000), status=3).err


def test_room_for_the_reply_is_given_up_before_any_history(world):
    wording = (
        "This model's maximum context length is 32000 tokens. However, you requested 16000 output "
        "tokens and your prompt contains at least 16001 input tokens"
    )
    model = world.serve([overflow(wording), "Done."])
    world.run("--max-output", "16000", "-", stdin=filler(66000))
    assert model.requests[1].tokens + model.requests[1].body["max_tokens"] < 32000
    assert not world.events("compaction")


def test_a_crowded_server_is_retried_and_teaches_no_window(world):
    write_files(world, 8)
    crowded = overflow("Context size has been exceeded.", 500)
    world.serve([crowded, *reads(8), crowded, crowded, "Done."], summaries=summary(), rewrites=True)
    assert "window turns out" not in world.run("Go.").err
    assert len(world.events("compaction")) == 1


def test_silent_truncation_is_noticed_and_not_believed(world):
    world.serve([{"text": "Done.", "usage": {"input": 2051}}])
    assert "OLLAMA_CONTEXT_LENGTH" in world.run("-", stdin=filler(64000)).err
    assert world.stamina("context", "--json").events[0]["context"] > 16000
