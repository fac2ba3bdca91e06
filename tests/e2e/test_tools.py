"""The file tools and skills, where a case in tests/cases/tools/ cannot set the scene."""

import json
import resource
import tempfile
from pathlib import Path

from harness import BUILD, Skip, call

FILE_TOOLS = {"read", "write", "edit", "grep", "glob", "outline"}


def test_the_file_tools_definitions_stay_small(world):
    model = world.serve(["Done."])
    world.run("Hello.")
    tools = [
        tool for tool in model.requests[0].body["tools"] if tool["function"]["name"] in FILE_TOOLS
    ]
    assert len(tools) == len(FILE_TOOLS)
    assert len(json.dumps(tools, separators=(",", ":"))) < 2700


def unwritable_by_default():
    for place in (BUILD.resolve(), Path.home()):
        if not any(place.is_relative_to(folder) for folder in ("/tmp", "/var/tmp", "/dev/shm")):
            return tempfile.TemporaryDirectory(dir=place, prefix="stamina-test-")
    raise Skip("the build and the home are both in temporary folders")


def test_writing_keeps_to_the_writable_folders(world):
    with unwritable_by_default() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        old.write_text("one")
        world.path("link").symlink_to(folder)
        attempts = [
            call("write", file_path=str(new), content="two"),
            call("write", file_path="link/deep/new", content="two"),
            call("edit", file_path="link/old", old_string="one", new_string="two"),
        ]
        model = world.serve([*attempts, "Done."])
        world.run("--yes", "Go.")
        assert all("shell.writable" in request.newest for request in model.requests[1:])
        assert list(Path(folder).iterdir()) == [old] and old.read_text() == "one"

        world.serve([*attempts, "Done."])
        world.run("--yes", "--set", f"shell.writable={json.dumps([folder])}", "Go.")
        assert old.read_text() == new.read_text() == world.read("link/deep/new") == "two"


def test_a_failed_write_leaves_the_old_file_whole(world):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    text = "x\n" * 50_000
    world.write({"alone": text, "linked": text})
    world.sh("ln linked twin")
    growing = {"old_string": "x", "new_string": "xxxx", "replace_all": True}
    edits = [call("edit", file_path=name, **growing) for name in ("alone", "linked")]
    model = world.serve([*edits, "Done."])
    world.run("--set", "checkpoints.enabled=false", "Go.", preexec_fn=limit_file_size)
    assert all("File too large" in request.newest for request in model.requests[1:])
    assert world.read("alone") == world.read("twin") == text
    assert world.sh("ls") == "alone\nlinked\ntwin\n"


def test_contracts_and_loaded_skills_outlive_a_compaction(world):
    world.write({"~/.agents/skills/release/SKILL.md": "---\ndescription: Releases\n---\nTag it."})
    world.write({"note.py": "class Note:\n    title: str\n", "long": "some words\n" * 2000})
    replies = [
        call("skill", name="release"),
        call("read", file_path="note.py"),
        call("bash", command="echo '    pinned: bool' >>note.py"),
        *(call("read", file_path="long", offset=i) for i in range(1, 6)),
        "Done.",
    ]
    model = world.serve(replies, rewrites=True, summaries=lambda _: {"status": 400})
    world.run("--yes", "--context-window", "16000", "Go.")
    model.replies.append("Done.")
    flags = ["--compaction", "refresh", "--set", "compaction.every_turns=1"]
    world.run("--continue", "--context-window", "16000", *flags, "Go on.")
    text = model.requests[-1].text
    assert "Tag it." not in text and "its text is gone: release" in text
    assert "class Note: title: str; pinned: bool" in text
