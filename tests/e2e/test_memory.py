"""What the default strategy carries across a compaction, when it compacts, and recall."""

import re

from harness import APIS, call, each
from test_compaction import SMALL, filler, reads, summary, talk, write_files

LATER = "Write the docs later, not now."


def compact(world):
    world.stamina("compact", *world.flags, *SMALL)
    return world.stamina("context", "--ledger").out


def test_the_ledger_has_what_was_edited_and_used_and_not_what_was_only_read(world):
    methods = [f"    def untouched_{n}(self, ctx):\n        return {n}\n\n" for n in range(150)]
    methods[140] = "    def resolve(self, ctx, args):\n        return lookup(ctx, args[0])\n\n"
    methods[145] = "    def invoke(self, ctx):\n        return None\n\n"
    world.write({"core.py": "class Group:\n" + "".join(methods), "check": "#!/bin/sh\ntest -e ok"})
    edit = {"old_string": "lookup(ctx, args[0])", "new_string": "lookup(ctx, args[0].lower())"}
    edit = {key: "return " + text for key, text in edit.items()}
    script = [
        call("read", file_path="core.py"),
        call("edit", file_path="core.py", **edit),
        call("write", file_path="alias.py", content="def run_alias(g):\n    g.invoke(old_name)\n"),
        call("bash", command="./check || { echo 'KeyError: no_such_alias'; exit 1; }"),
        call("bash", command="touch ok && ./check"),
    ]
    world.serve([*script, *["Done."] * 4], summaries=summary(), rewrites=True)
    world.run(*SMALL, "--yes", "Add aliases.")
    world.write({"alias.py": world.read("alias.py").replace("old_name", "new_name")})
    talk(world, 3)
    ledger = compact(world)
    sections = dict(re.findall(r"^## (\w+).*\n((?:(?!## ).*\n)*)", ledger, re.M))
    for used in ("def resolve(self, ctx, args)", "def invoke(self, ctx)", "def run_alias(g)"):
        assert used in sections["Definitions"]
    assert "untouched" not in sections["Definitions"] and "old_name" not in ledger
    assert "touch ok && ./check" in sections["Commands"]
    assert ": KeyError: no_such_alias" in sections["Errors"]


@each(APIS)
def test_the_summariser_sees_the_last_step_in_a_request_that_extends_the_last(world, api):
    model = world.serve([*["Noted."] * 3, "Now half done."], api=api, summaries=summary())
    talk(world, 4)
    compact(world)
    (asked,) = model.summary_requests
    assert asked.extends(model.requests[-1]) and "Now half done." in asked.text
    for heading in ("Data shapes", "Interfaces", "Validation rules", "Dead ends", "Deferred work"):
        assert f"## {heading}" in world.events("compaction")[0]["summary"]


def test_a_rule_can_be_spent_and_its_words_still_stay(world):
    def spend(request):
        (sentence,) = re.findall(rf"^(S\d+) .*{LATER}", request.newest, re.M)
        return summary()(request).replace("## Finished\n", f"## Finished\n{sentence}\n")

    world.serve(lambda _: "Noted.", summaries=[summary([f'"{LATER}"']), spend], rewrites=True)
    talk(world, 1, LATER, size=0)
    talk(world, 3)
    assert f'- "{LATER}"' in compact(world)
    talk(world, 2)
    ledger = compact(world)
    assert ledger.count(LATER) == 1 and "Standing rules" not in ledger


def essay(topic):
    words = [f"{a}{b}{topic}" for a in "bcdfgklmnprs" for b in ("ar", "el", "in", "os", "um")]
    return " ".join(f"The {word} page shows each {word} with its owner." for word in words) * 3


def test_words_that_have_left_are_not_shown_to_the_summariser_again(world):
    def note_listed(request):
        earlier = world.events("compaction")
        if earlier and any(lost for _, lost in earlier[-1]["left_out"]):
            lost = {str(turn) for turn, size in earlier[-1]["left_out"] if size}
            listed = re.findall(r"^S\d+ \(turn (\d+)\): (.*)", request.newest, re.M)
            ledger = earlier[-1]["ledger"]
            returned.append([text for turn, text in listed if turn in lost and text not in ledger])
        return summary()(request)

    returned = []
    world.serve(lambda _: "Noted.", summaries=note_listed, rewrites=True)
    world.run(*SMALL, "Keep it short.")
    for topic in "aeiouyhwxz":
        world.run(*SMALL, "--continue", essay(topic))
    assert returned and not any(returned)


def test_the_user_is_told_which_words_no_longer_fit(world):
    model = world.serve(lambda _: "Noted.", summaries=summary(), rewrites=True)
    world.run(*SMALL, "Keep it short.")
    errors = "".join(world.run(*SMALL, "--continue", essay(topic)).err for topic in "aeiouyh")
    assert "you said in turn 2" in errors and "2: The bara page shows" in errors
    assert "you said in turn 2" in world.stamina("context").out
    assert "Keep it short." in model.requests[-1].text


def test_old_arguments_are_masked_and_the_mask_is_never_written_to_a_file(world):
    def copy_the_mask(request):
        masked = re.search(r"\[\d+ bytes masked to save space\]", request.raw)[0]
        assert "f0 100 of text" not in request.raw
        return call("write", file_path="copy", content=masked)

    script = [call("write", file_path=f"f{n}", content=filler(8000, f"f{n}")) for n in range(7)]
    blind = call("write", file_path="f0", content="gone") | {"expect": ["whole text"]}
    model = world.serve([*script, copy_the_mask, blind, "Done."], rewrites=True)
    world.run(*SMALL, "--yes", "Write them.")
    assert not model.summary_requests and not (world.project / "copy").exists()
    assert world.read("f0") == filler(8000, "f0")


def test_a_huge_window_is_not_filled_and_a_turn_is_rarely_cut_into(world):
    write_files(world, 26, 20000)
    script = [*reads(26)[:12], "Done.", *reads(26)[12:], *reads(6), "Done."]
    model = world.serve(script, rewrites=True)
    world.run("--context-window", "1000000", "Read them.")
    assert not world.events("compaction") and model.requests[-1].tokens > 60000
    world.run("--context-window", "1000000", "--continue", "Read the rest.")
    assert model.requests[13].tokens < 25000 and len(world.events("compaction")) == 2
    assert max(request.tokens for request in model.requests) < 100000


def test_recall_puts_the_phrase_before_parts_of_words_and_ignores_line_numbers(world):
    world.write({f"f{n}": "x: Optional[int]\ny\nz\n" for n in range(5)})
    world.write({"notes": "The option has 3 values.", "types": "Optional, at most 3"})
    script = [{"text": "Option 3 is a queue.", **call("read", file_path="notes")}, *reads(5)]
    script += [call("read", file_path="types"), call("recall", query="option 3"), "Done."]
    model = world.serve(script)
    world.run("Go.")
    hits = re.findall(r"event \d+ .*", model.requests[-1].newest)
    assert len(hits) == 3 and "a queue" in hits[0] and "3 values" in hits[1]


def test_a_program_that_cannot_start_is_refused_before_any_request(world):
    world.serve([])
    assert "missing or not exec" in world.run("--compaction", "exec:./gone", "Go.", status=2).err
