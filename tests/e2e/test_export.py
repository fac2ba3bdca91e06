"""`stamina export`: the whole session is there, and text stays text."""

import base64
import json
import random
import shutil
import subprocess
from html.parser import HTMLParser

from harness import Skip, call, each
from harness.pictures import png

MARKUP = "</pre></details><script>alert(1)</script> <img src=x> ![a](b) &amp; \x1b[2J"
REPLIES = [
    f"````\n{MARKUP}\n``` still open",
    f"`a\n`{MARKUP}`",
    f"- item\n\n  ```\n{MARKUP}\n  ```\n\\`{MARKUP}`",
    f"> ```\n> x\n\n{MARKUP}",
    f"- ```\n  x\n  ```\n  {MARKUP}",
    f"~~~ {MARKUP}\nx\n~~~",
    "[click](javascript:alert(1)) [here][r]\n\n[r]: javascript:alert(1)",
    "[a](<`) <script>alert(1)</script> `",
    "[a](x '`') <script>alert(1)</script> `",
    "<i>\n\n\\~~~",
    "~~~ `&#10;~~~&#10;<script>\n]:\n~~~",
    "<i> [https://a\\>\\<script\\>](https://a\\>\\<script\\>)",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def exported(world, form):
    text = world.stamina("export", "--format", form).out
    assert "\x1b" not in text
    if form == "markdown":
        if not shutil.which("cmark"):
            raise Skip("needs cmark")
        text = subprocess.check_output(["cmark", "--unsafe"], input=text, text=True)
    return Page(text)


@each(["markdown", "html"])
def test_text_stays_text(world, form):
    write = call("write", file_path="<b>*a*", content=f"```\n{MARKUP}\n")
    show = call("bash", command="cat '<b>*a*' # <i>") | {"reasoning": MARKUP}
    talk = [
        call("glob", pattern=str(i)) | {"text": text} for i, text in enumerate(REPLIES)
    ]
    world.serve([write, show, *talk, "The **end**."])
    world.run("--yes", MARKUP)
    page = exported(world, form)
    assert not {"script", "img", "b", "i"} & set(page.tags)
    assert not [link for link in page.links if link.startswith("javascript")]
    assert page.text.count("<script>alert(1)</script>") >= 11 and "<b>*a*" in page.text
    assert page.tags.count("h4" if form == "markdown" else "summary") == 3 + len(
        REPLIES
    )
    assert ("strong" if form == "markdown" else "ins") in page.tags


@each(["markdown", "html"])
def test_random_markdown_never_becomes_markup(world, form):
    pieces = [
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n",
        "\n\n",
        "  ",
        "\t",
        "> ",
        "- ",
        "\\",
        "!",
        "[a]",
        "'",
    ]
    pieces += [
        "(",
        ")",
        "(https://a.example ",
        "(javascript:x)",
        ": javascript:x",
        "<",
        "<script>",
    ]
    rng = random.Random(1)
    texts = ["".join(rng.choices(pieces, k=14)) for _ in range(3000)]
    world.serve(["Done."])
    world.run("Go.")
    reply, seq = world.events("reply")[0], world.events()[-1]["seq"]
    with world.logs()[0].open("a") as log:
        for number, text in enumerate(texts, seq + 1):
            kind = "user" if number % 10 == 0 else "reply"
            event = reply | {"seq": number, "type": kind, "text": text}
            print(json.dumps(event, separators=(",", ":")), file=log)
    page = exported(world, form)
    assert not {"script", "img"} & set(page.tags)
    assert all(link.startswith("https://") for link in page.links)
    assert page.text.count("Turn ") == 301


def test_a_harmless_reply_is_copied_unchanged(world):
    reply = "Done! `Vec<T>` in a_b:\n\n- [x] [one](https://a.example)\n\n| a | b |\n|---|---|"
    world.serve([reply])
    world.run("Go.")
    assert f"\n{reply}\n" in world.stamina("export").out


def test_backticks_that_pair_across_table_cells_hide_no_markup(world):
    reply = "| a | b |\n|---|---|\n| ` | `x` <img src=x> ` |"
    world.serve([reply])
    world.run("Go.")
    assert f"```markdown\n{reply}\n```" in world.stamina("export").out


def test_an_undone_turn_is_left_out(world):
    world.serve(["First answer.", "Second answer.", "Third answer."], rewrites=True)
    world.run("One.")
    world.run("--continue", "Two.")
    world.stamina("undo")
    world.run("--continue", "Three.")
    text = world.stamina("export").out
    assert "First answer." in text and "Third answer." in text and "Second" not in text
    assert "## Turn 2" in text and "Turn 3" not in text


def test_a_secret_that_the_log_holds_is_redacted(world):
    secret = "q7Zt41mVx90LkPa2"
    world.serve([f"It is {secret}."])
    world.run("Go.")
    world.write({"api/.env": f"DB_PASSWORD={secret}\n"})
    log = world.logs()[0]
    for form in ("markdown", "html", "atif"):
        text = world.stamina("export", log.stem, "--format", form, cwd=world.home).out
        assert "It is [redacted key]" in text and secret not in text
    world.stamina(*world.flags, "--continue", stdin="/export a.md")
    assert "It is [redacted key]" in world.read("a.md")
    world.stamina("pin", f"Use {secret}")
    assert world.stamina("pin").out == "1. Use [redacted key]\n"
    assert f"Use {secret}" not in log.read_text() and world.logs() == [log]


def test_the_session_the_file_and_the_format_are_chosen(world):
    assert "no session" in world.stamina("export", status=2).err
    world.serve(["Old answer.", "New answer."], rewrites=True)
    world.run("One.")
    world.run("Two.")
    world.stamina("export", world.logs()[0].stem, "-o", "page.HTML")
    assert world.read("page.HTML").startswith("<!DOCTYPE") and "Old" in world.read(
        "page.HTML"
    )
    assert (
        "markdown, html or atif"
        in world.stamina("export", "--format", "pdf", status=2).err
    )
    assert (
        "cannot write no/a.md" in world.stamina("export", "-o", "no/a.md", status=1).err
    )


def test_a_trajectory_pairs_results_with_calls_and_totals_the_usage(world):
    world.write({"a.txt": "hello\n"})
    calls = [
        {"name": "read", "arguments": {"file_path": "a.txt"}},
        {"name": "read", "raw": "not JSON at all"},
    ]
    first = {
        "reasoning": "Look.",
        "calls": calls,
        "usage": {"input": 900, "cached": 400},
    }
    world.serve([first, {"text": "Done.", "usage": {"input": 1100}}])
    world.run("Read it.")
    trajectory = json.loads(world.stamina("export", "--format", "atif").out)
    steps = trajectory["steps"]
    assert [step["step_id"] for step in steps] == [1, 2, 3, 4]
    assert [step["source"] for step in steps] == ["system", "user", "agent", "agent"]
    read, broken = steps[2]["tool_calls"]
    assert (read["arguments"], broken["arguments"]) == (
        {"file_path": "a.txt"},
        {"raw": "not JSON at all"},
    )
    good, bad = steps[2]["observation"]["results"]
    assert good["source_call_id"] == read["tool_call_id"] and "hello" in good["content"]
    assert bad["source_call_id"] == broken["tool_call_id"] and bad["extra"]["is_error"]
    assert (steps[2]["reasoning_content"], steps[2]["model_name"]) == (
        "Look.",
        "scripted",
    )
    totals = trajectory["final_metrics"]
    assert (totals["total_prompt_tokens"], totals["total_cached_tokens"]) == (2000, 400)
    world.stamina("export", "-o", "t.json")
    assert json.loads(world.read("t.json")) == trajectory


def test_every_format_holds_the_images(world):
    images = [png(shade=1), png(shade=2)]
    world.write({"a.png": images[0], "b.png": images[1]})
    model = world.serve(
        [call("read", file_path="b.png"), "Done.", "Again."], rewrites=True
    )
    world.run("Look at @a.png")
    for name, form in [
        ("html", 'src="{}"'),
        ("markdown", "![]({})"),
        ("atif", '"path":"{}"'),
    ]:
        exported = world.stamina("export", "--format", name).out
        for image in images:
            assert (
                form.format(f"data:image/png;base64,{base64.b64encode(image).decode()}")
                in exported
            )
    world.write({"back.json": exported})
    session = world.stamina("import", "back.json").out.split()[-1]
    world.run("--resume", session, "Again.")
    assert model.requests[-1].images == images
