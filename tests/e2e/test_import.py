"""`stamina import`: another agent's session goes on here, with all that the user said."""

import base64
import json
import random

from harness import APIS, FIXTURES, each
from harness.pictures import png

SAMPLES = FIXTURES / "import"
FILES = ["claude-code.jsonl", "codex.jsonl", "opencode.json", "pi.jsonl", "atif.json"]
FIRST = "Rename total in @a.py to sum_cents. Never store money as a float."
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def imported(world, content):
    world.write({"~/session": content})
    return json.loads(world.stamina("import", "--json", world.path("~/session")).out)


def resume(world, api="chat"):
    """The request that goes on with the latest session. The server checks that it is legal."""
    model = world.serve(["Done."], api=api)
    world.run("--continue", "Go on here.")
    return model.requests[0]


def said(world):
    return [event["text"] for event in world.events("user")]


def claude(uuid, parent, role, content, **more):
    message = {"role": role, "content": content, "id": more.pop("reply", uuid)}
    return {"uuid": uuid, "parentUuid": parent, "type": role, "message": message, **more}


def use(name, command):
    return {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}


def result(name, text, **more):
    return {"type": "tool_result", "tool_use_id": name, "content": text, **more}


def codex(kind, **payload):
    return {"type": kind, "payload": payload}


def codex_message(role, text):
    return codex("response_item", type="message", role=role, content=[{"text": text}])


@each(FILES)
def test_a_real_session_resumes_on_every_api(world, name):
    for api in APIS:
        output = world.stamina("import", SAMPLES / name).out
        assert output == world.logs()[-1].stem + "\n"
        events = world.events()
        request = resume(world, api)
        assert FIRST in request.text and "Now add a test." in request.text
        assert "SUMMARY: total() was renamed." in request.text
    first = next(event for event in events if event["type"] == "reply")
    assert (first["text"], first["reasoning"]) == ("Reading.", "Look first.")
    assert first["usage"].items() >= {"input": 1001, "cached": 400, "output": 10}.items()
    assert (first["calls"][1]["name"], first["calls"][1]["arguments"]["command"]) == ("bash", "ls")
    details = [event.get("details", {}) for event in events]
    assert [each["path"] for each in details if "diff" in each] == ["a.py", "b.py"]
    assert said(world)[0] == FIRST and "Use tabs" not in "".join(said(world))
    if name != "atif.json":
        assert ["broken" in event["text"] for event in events if event.get("failed")][0]
        assert world.events("compaction")[0]["strategy"] == "recorded"
        assert "Reading." not in request.text
        assert [event["images"][0]["width"] for event in events if "images" in event][0] == 1
    assert len(request.images) == (name == "codex.jsonl"), "its user attached one after the cut"


def test_only_what_the_user_typed_counts_as_the_users(world):
    world.stamina("import", SAMPLES / "claude-code.jsonl")
    assert said(world)[1:3] == ["/review keep the API stable", "Now add a test."]
    request = resume(world)
    assert "The right turn." in request.text and "wrong turn" not in request.text


def test_words_in_the_middle_of_a_turn_are_kept(world):
    refusal = "The user doesn't want to proceed. "
    refusal += "To tell you how to proceed, the user said:\nKeep x."
    queued = {"type": "queued_command", "prompt": "Use cents.", "commandMode": "prompt"}
    task = queued | {"prompt": "A job ended.", "commandMode": "task-notification"}
    records = [
        claude("1", None, "user", "Start."),
        claude("2", "1", "assistant", [use("a", "rm x")]),
        claude("3", "2", "user", [result("a", refusal, is_error=True)]),
        claude("4", "2", "assistant", [use("b", "ls")], reply="2"),
        claude("5", "4", "user", [result("b", "x y")]),
        claude("s", None, "user", "A sub-agent's task.", isSidechain=True),
        {"uuid": "6", "parentUuid": "5", "type": "attachment", "attachment": queued},
        {"uuid": "7", "parentUuid": "6", "type": "attachment", "attachment": task},
        claude("1", None, "user", "Start."),
        claude("8", "7", "assistant", [use("a", "deploy")]),
    ]
    report = imported(world, lines(records))
    assert (report["turns"], report["replies"]) == (1, 2)
    assert said(world) == ["Start.", "Keep x.", "Use cents."]
    assert [event["text"] for event in world.events("result")] == [refusal, "x y"]
    assert "Outcome unknown" in resume(world, "anthropic").text


def test_calls_that_share_an_id_get_their_results_in_order(world):
    records = [
        claude("1", None, "user", "Start."),
        claude("2", "1", "assistant", [use("a", "first"), use("a", "second")]),
        claude("3", "2", "user", [result("a", "One."), result("a", "Two.")]),
    ]
    imported(world, lines(records))
    commands = {event["id"]: event["summary"] for event in world.events("call")}
    answers = [(commands[event["id"]], event["text"]) for event in world.events("result")]
    assert answers == [("first", "One."), ("second", "Two.")]


def test_what_was_taken_back_stays_out(world):
    def entry(name, parent, role, text):
        message = {"role": role, "content": [{"type": "text", "text": text}], "timestamp": 1}
        return {"type": "message", "id": name, "parentId": parent, "message": message}

    tree = [entry("1", None, "user", "Kept."), entry("2", "1", "assistant", "Yes.")]
    tree += [entry("3", "2", "user", "Wanted."), entry("4", "2", "user", "Mistaken.")]
    tree += [entry("5", "3", "assistant", "Back on the first branch.")]
    rollout = [codex_message("user", "Kept."), codex_message("assistant", "Yes.")]
    rollout += [codex_message("user", "Mistaken."), codex_message("assistant", "No.")]
    rollout += [codex("event_msg", type="thread_rolled_back", num_turns=1)]
    rollout += [codex_message("user", "Wanted.")]
    messages = [
        {"info": {"id": text, "role": "user"}, "parts": [{"type": "text", "text": text}]}
        for text in ("Kept.", "Wanted.", "Mistaken.")
    ]
    export = {"messages": messages, "info": {"id": "s", "revert": {"messageID": "Mistaken."}}}
    for content in (lines(tree), lines(rollout), json.dumps(export, indent=2)):
        assert imported(world, content)["turns"] == 2
        text = resume(world).text
        assert "Kept." in text and "Wanted." in text and "Mistaken." not in text


def test_secrets_are_redacted(world):
    world.write({".env": "DB_PASSWORD=correct-horse-battery-9\n"})
    world.env["OPENAI_API_KEY"] = "our-own-key-0123456789"
    text = f"{TOKEN} correct-horse-battery-9 our-own-key-0123456789"
    records = [
        claude("1", None, "user", text),
        claude("2", "1", "assistant", [use("a", "x" * 180 + " " + text)]),
        claude("3", "2", "user", [result("a", text)]),
        claude("4", "3", "user", text, isCompactSummary=True),
    ]
    imported(world, lines(records))
    log = world.logs()[-1].read_text()
    assert "[redacted" in log
    assert "ghp_a1" not in log and "correct-horse" not in log and "our-own" not in log


def test_damage_is_skipped_and_counted(world):
    whole = (SAMPLES / "pi.jsonl").read_text().splitlines()
    whole[0] = whole[0][:30]
    content = "\ufeff" + "\r\n\r\n".join([*whole[:5], "\0\0\0", *whole[5:], '{"type": "mess'])
    report = imported(world, content)
    assert (report["format"], report["damaged"], report["turns"]) == ("pi", 3, 3)
    assert "Skipped 3 damaged" in world.stamina("import", world.path("~/session")).err

    export = (SAMPLES / "opencode.json").read_text()
    export = "Exporting session: s\n" + export.replace('"assistant"', '"Assistant"', 1)
    report = imported(world, export[: export.index("Now add a test.")])
    assert (report["damaged"], report["turns"]) == (2, 2)


def test_what_cannot_be_imported_leaves_no_session(world):
    header = lines([{"type": "session", "cwd": "/x"}])
    world.write({"text": "hello\n", "empty": "", "wide": header.encode("utf-16"), "bare": header})
    causes = {"text": "not a session", "empty": "is empty", "wide": "UTF-16", ".": "not a regular"}
    for name, cause in (causes | {"bare": "no message", "gone": "No such file"}).items():
        assert cause in world.stamina("import", name, status=2).err
    assert not world.logs()


def test_an_export_comes_back_as_it_was(world):
    def conversation():
        members = ("type", "text", "reasoning", "calls", "usage", "failed")
        events = [event for event in world.events() if event["type"] in ("user", "reply", "result")]
        return [[event.get(name) for name in members] for event in events]

    world.stamina("import", SAMPLES / "pi.jsonl")
    before = conversation()
    imported(world, world.stamina("export", "--format", "atif").out)
    assert conversation() == before
    text = resume(world).text
    assert "Reading." not in text and "Yes. Yes." in text, "the cut is where it was"


@each(FILES)
def test_mangled_records_still_give_a_legal_history(world, name):
    dice = random.Random(name)

    def mangle(value):
        if dice.random() < 0.02:
            return dice.choice([None, "", -1, 1e300, [], {}, [[1]], True, '"]}\\'])
        if isinstance(value, dict):
            return {key: mangle(item) for key, item in value.items()}
        return [mangle(item) for item in value] if isinstance(value, list) else value

    text = (SAMPLES / name).read_text()
    whole = None if name.endswith("l") else json.loads(text)
    member = "steps" if name == "atif.json" else "messages"
    records = whole[member] if whole else [json.loads(line) for line in text.splitlines()]
    for api in APIS:
        chosen = [mangle(record) for record in dice.choices(records, k=3 * len(records))]
        chosen += records
        imported(world, json.dumps(whole | {member: chosen}) if whole else lines(chosen))
        resume(world, api)


def test_more_images_than_a_request_takes_are_not_all_sent(world):
    def image(data):
        return {"type": "image", "source": {"data": base64.b64encode(data).decode()}}

    content = [image(png(shade=n)) for n in range(25)] + [image(b"not a picture")]
    imported(world, lines(claude(str(n), None, "user", [part]) for n, part in enumerate(content)))
    request = resume(world, "anthropic")
    assert request.images[-1] == png(shade=24) and len(request.images) <= 20
    assert "[Not imported: An image is not a PNG" in request.text
