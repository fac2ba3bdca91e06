"""Plays the cases in tests/cases/. tests/README.md has their format."""

import json

from .server import APIS

SETUP = {"apis", "files", "before", "env", "args", "prompt", "stdin", "replies", "summaries"}
CHECKS = {"rewrites", "status", "stdout", "stderr", "after", "check", "then"}


def load(path):
    for name, case in json.loads(path.read_text()).items():
        for api in APIS if case.get("apis") == "all" else case.get("apis", ["chat"]):
            yield name, case, api


def play_run(world, case, resumes):
    assert case.keys() <= SETUP | CHECKS, f"unknown keys: {case.keys() - SETUP - CHECKS}"
    world.write(case.get("files", {}))
    if "before" in case:
        world.sh(case["before"])
    world.env |= case.get("env", {})
    model = world.model
    model.replies += case.get("replies", [])
    model.summaries += case.get("summaries", [])
    model.rewrites = case.get("rewrites", False)

    prompt = case.get("prompt", "Do it.")
    words = [*(["--continue"] if resumes else []), *case.get("args", ["--yes"])]
    words += [] if prompt is None else [prompt]
    result = world.run(*words, status=case.get("status", 0), stdin=case.get("stdin", ""))
    assert not model.replies and not model.summaries, f"replies were left over\n{result}"
    for text in case.get("stdout", []):
        assert text in result.out, f"{text!r} is not on stdout\n{result}"
    for text in case.get("stderr", []):
        assert text in result.err, f"{text!r} is not on stderr\n{result}"
    for name, content in case.get("after", {}).items():
        assert world.read(name) == content, f"{name} holds {world.read(name)!r}\n{result}"
    if "check" in case:
        world.sh(case["check"])
    if "then" in case:
        play_run(world, case["then"], resumes=True)


def play(world, case, api):
    world.serve([], api=api)
    play_run(world, case, resumes=False)
