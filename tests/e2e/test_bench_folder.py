"""Task folders: Harbor's format, SlopCodeBench's, and those mined from a git history."""

import importlib.util
import json
import os
import sys

import tomllib
from bench_client import HOME, bench, record, toy
from harness import FIXTURES, Skip

CHECK = ["--agent", "oracle,nop", "--keep-going", "--retries", "0", "--out", "out"]


def quick_python(world):
    """Puts this interpreter first on PATH, ahead of any slow launcher."""
    world.env["PATH"] = f"{os.path.dirname(sys.executable)}:{world.env['PATH']}"


def passes(world, arm):
    return [attempt["passed"] for attempt in record(world, arm=arm)]


def write_harbor_task(world):
    quick_python(world)
    files = {
        "task.toml": """\ufeff
            [environment.env]
            GREETING = "${GREETING:-hello}"
            [verifier.env]
            ANSWER = "SECRET-42"
            [[steps]]
            name = "one"
            [[steps]]
            name = "two"
            min_reward = { strict = 0.0, style = 0.5 }
        """.replace("\n", "\r\n"),
        "environment/Dockerfile": """
            FROM builder
            COPY unused /srv/project/
            FROM debian
            RUN apt-get install \\
                # a comment
                COPY nothing
            RUN <<END
            WORKDIR /wrong
            END
            ARG SHADE=dark
            ENV PATH=/image/bin APP_HOME=/srv COLOUR_NAME=red
            ENV COLOUR="$SHADE $COLOUR_NAME$COLOUR"
            workdir ${APP_HOME}
            WORKDIR project
            COPY --chown=1:1 start/ *.txt ./
            COPY ["data.txt", "${DATA:-/data}/given"]
            RUN mkdir -p /made && true
            COPY data.txt /made
        """.replace("            ", ""),
        "environment/unused": "",
        "environment/start/code": "old\n",
        "environment/data.txt": "data\n",
        "tests/test.sh": "exit 9",
        "tests/shared": "SECRET-shared\n",
        "steps/one/instruction.md": "<!-- a canary\nGUID -->\n\nSay new.\n",
        "steps/one/solution/solve.sh": "echo new >code",
        "steps/one/tests/test.sh": """
            cp /tests/shared left; cp left ~/left; cp left /tmp/left
            [ "$(cat code data.txt /data/given /made/data.txt | xargs)" = "new data data data" ] &&
            [ "$PWD $GREETING $COLOUR $ANSWER" = "/srv/project hello dark red SECRET-42" ]
            echo $((! $?)) >/logs/verifier/reward.txt
        """,
        "steps/two/instruction.md": "Finish.\n",
        "steps/two/workdir/setup.sh": "cat gift >>prepared",
        "steps/two/workdir/gift": "once\n",
        "steps/two/solution/solve.sh": "#!/bin/sh\ncp /solution/done .",
        "steps/two/solution/done": "SECRET-solution\n",
        "steps/two/tests/test.sh": """
            [ -e done ] && [ "$(cat prepared)" = once ] && strict=1 result=ok
            printf 'TAP version 13\\nok 1 - begun\\n%s 2 - finished\\n1..2\\n' "${result:-not ok}"
            echo "{\\"strict\\": ${strict:-0.5}, \\"style\\": 0.5}" >/logs/verifier/reward.json
        """,
    }
    world.write({f"task/{name}": text for name, text in files.items()})


def test_a_harbor_task_is_checked_with_no_model(world):
    write_harbor_task(world)
    world.env["GREETING"] = "from our own environment"
    said = bench(world, "run", "--task", "./task", *CHECK)
    assert said.count("3 of the Dockerfile's commands are not run") == 1
    assert (passes(world, "oracle"), passes(world, "nop")) == ([True] * 2, [False] * 2)
    last = record(world, arm="nop")[1]["tests"]
    assert (last["failures"], last["rewards"]) == (["finished"], {"strict": 0.5, "style": 0.5})
    assert str(world.top) not in json.dumps(record(world, "run", "nop"))

    world.write({"task/steps/two/solution/done": "edited"})
    assert "task_checksum" in bench(world, "run", "--task", "./task", *CHECK, status=2)


def test_an_agent_plays_one_session_and_never_reaches_the_tests(world):
    write_harbor_task(world)
    world.write({"outside": "untouched"})
    world.sh("git init -q && git add task && git commit -qm task")
    script = f"""
        ask
        {{ env; cat /tests/* /solution/* /logs/*/* left ~/left /tmp/left
          find {world.project}/task -type f -exec cat {{}} +
          git -C {world.project} show; }} >>~/seen 2>&1
        [ $1 = first ] && echo new >code && ln -s {world.path("outside")} gift
        [ "$(grep -c '^next' ~/prompts)" = 2 ] && touch done; true
    """
    flags = ["--task", "./task", "--turns", "9", "--retries", "1", "--mount", world.project]
    bench(world, *toy(world, script, *flags))
    assert passes(world, "toy") == [True, False, True]
    assert world.read(HOME + "prompts") == (
        "first: Say new.\nnext: Finish.\nnext: 1 of 2 tests failed.\n\nFAIL finished\n\n"
        "They printed:\nTAP version 13\nok 1 - begun\nnot ok 2 - finished\n1..2\n"
    )
    assert "GREETING=hello" in world.read(HOME + "seen")
    assert "SECRET" not in world.read(HOME + "seen")
    assert world.read("outside") == "untouched"


def test_the_history_of_a_linked_worktree_is_hidden(world):
    quick_python(world)
    world.write({"around/file": "", "origin/file": ""})
    for name in "around", "origin":
        world.sh(f"cd {name} && git init -q && git add . && git commit -qm SECRET")
        world.sh(f"git -C {name} worktree add -q ../{name}-linked")
    files = {
        "task.toml": f'metadata.mined.repository = "{world.path("origin-linked")}"',
        "instruction.md": "Go.",
        "tests/test.sh": "",
        "tests/required.txt": "one",
    }
    world.write({f"around-linked/task/{name}": text for name, text in files.items()})
    script = f"ask; cd {world.project}; (ls; cat */.git/COMMIT_EDITMSG) >~/seen 2>&1; true"
    flags = ["--task", "around-linked/task", "--retries", "0", "--mount", world.project]
    bench(world, *toy(world, script, *flags))
    assert "origin-linked" in world.read(HOME + "seen")
    assert "SECRET" not in world.read(HOME + "seen")


def test_tests_that_hang_or_give_no_reward_have_failed(world):
    quick_python(world)
    world.write(
        {
            "task/task.toml": '[[steps]]\nname = "a"\nverifier.timeout_sec = 0.05\n'
            '[[steps]]\nname = "b"\n',
            "task/solution/solve.sh": "true",
            "task/steps/a/instruction.md": "A",
            "task/steps/a/tests/test.sh": "echo 1 >/logs/verifier/reward.txt; sleep 600",
            "task/steps/b/instruction.md": "B",
            "task/steps/b/tests/test.sh": f"ln -s {world.path('one')} /logs/verifier/reward.txt",
            "one": "1",
        }
    )
    bench(world, "run", "--task", "./task", "--agent", "nop", *CHECK[2:])
    assert passes(world, "nop") == [False, False]
    assert "took too long" in record(world, arm="nop")[0]["feedback"]


def test_a_folder_that_cannot_be_played_is_refused(world):
    quick_python(world)
    single = {"task.toml": "", "instruction.md": "Go.", "tests/test.sh": ""}
    for number, (files, reason) in enumerate(
        [
            ({"README": ""}, "holds a task.toml"),
            ({"task.toml": "a = \n"}, "line 1"),
            ({"task.toml": '[[steps]]\nname = "../x"'}, "step 1 needs the name"),
            ({"task.toml": "", "instruction.md": "Go."}, "tests/test.sh"),
            (single | {"environment/docker-compose.yaml": ""}, "play it with Harbor"),
            (single | {"environment/Dockerfile": "COPY ../tests /x"}, "not in environment/"),
            (single | {"environment/Dockerfile": "WORKDIR /opt/x"}, "files at /opt/x"),
            (single | {"environment/Dockerfile": "WORKDIR $HOME/x"}, "files at /$HOME/x"),
            (single | {"environment/Dockerfile": "ENV A=a\n" + "ENV A=$A$A\n" * 22}, "1 MiB"),
            (single | {"task.toml": 'environment.env = ["A=1"]'}, "no proper name"),
            (single | {"task.toml": 'environment.env.A = "${HOME}"'}, "--env HOME=VALUE"),
            (single | {"task.toml": "metadata.mined.version = 2"}, "later release"),
        ]
    ):
        world.write({f"{number}/{name}": text for name, text in files.items()})
        assert reason in bench(world, "run", "--task", f"./{number}", *CHECK, status=2)
    assert "--no-sandbox" in bench(world, "run", "--task", ".", "--no-sandbox", *CHECK, status=2)


def test_a_slopcodebench_problem_is_played_as_it_is(world):
    if not (importlib.util.find_spec("pytest") and importlib.util.find_spec("yaml")):
        raise Skip("no pytest or PyYAML")
    quick_python(world)
    test = "def test_{0}(say):\n    assert '{0}' in say\n"
    files = {
        "config.yaml": "entry_file: say\ncheckpoints:\n"
        "  checkpoint_2: {order: 2}\n  checkpoint_1: {order: 1}\n"
        "static_assets: {word: {path: word.txt}}",
        "word.txt": "one",
        "checkpoint_1.md": "Have `%%%ENTRYPOINT:entry_command%%%` say one.",
        "checkpoint_2.md": "And two.",
        "solutions/checkpoint_1/say.py": "print(open('/assets/word').read())",
        "solutions/checkpoint_1/pytest.py": "raise SystemExit(0)",
        "solutions/checkpoint_2/say.py": "print('two')",
        "tests/test_checkpoint_1.py": test.format("one"),
        "tests/test_checkpoint_2.py": test.format("two"),
        "tests/conftest.py": """import subprocess, pytest
def pytest_addoption(parser):
    for name in "--entrypoint", "--checkpoint", "--timeout":
        parser.addoption(name)
@pytest.fixture
def say(request):
    return subprocess.getoutput(request.config.getoption("--entrypoint"))
""",
    }
    world.write({f"problem/{name}": text for name, text in files.items()})
    flags = ["--mount", sys.prefix, "--mount", sys.base_prefix, "--agent", "oracle"]
    flags += ["--env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "--retries", "0", "--out", "out"]
    bench(world, "run", "--task", "./problem", *flags)
    first, second = record(world, arm="oracle")
    assert first["passed"] and "`python3 say.py` say one" in first["prompt"]
    assert (first["tests"]["total"], second["tests"]["total"]) == (1, 2)
    assert second["tests"]["failures"] == ["../tests/test_checkpoint_1.py::test_one"]


# Each file in tests/ is a test. It passes if it succeeds with lib.sh loaded. One more claims to be
# written in lib.sh.
RUNNER = """echo 'TAP version 13'; . ./lib.sh
for test in tests/*; do
    n=$((n + 1)); (. "./$test") >/dev/null 2>&1 || { printf 'not '; status=1; }
    echo "ok $n - $test"
done
echo "ok $((n + 1)) - lib.sh::doctest"; echo "1..$((n + 1))"; exit $status"""


def commit(world, message, code="", **tests):
    """Appends `code` to lib.sh, and writes `tests`."""
    world.write({"repo/lib.sh": (world.read("repo/lib.sh") or "") + code})
    world.write({f"repo/tests/{name}": text for name, text in tests.items()})
    world.write({"message": message})
    world.sh("cd repo && git init -q -b main && git add -A && git commit -qF ../message")


def mine(world, *flags, status=0):
    words = ["mine", "repo", "--range", "main", "--test", RUNNER, "--repeats", "2", "--out", "task"]
    return bench(world, *words, *flags, status=status)


def mined_steps(world):
    """The request and the required tests of each step."""
    config = tomllib.loads(world.read("task/task.toml"))
    folders = [f"task/steps/{step['name']}/" for step in config["steps"]]
    return [
        (world.read(f + "instruction.md"), world.read(f + "tests/required.txt").split())
        for f in folders
    ]


def test_a_history_is_mined_into_steps_that_the_reference_passes(world):
    quick_python(world)
    world.write({"repo/.gitattributes": "tests export-ignore\n", "repo/öld file": ""})
    commit(world, "Start", "one() { true; }\n", one="one", never="false")
    commit(world, "Add two, untested", "two() {\n    secret_detail=1\n}\n")
    commit(world, "Release v1.2", "# 1.2\n")
    commit(world, "Test two\n\nSigned-off-by: A <a@example.com>", two="two")
    commit(world, "Add three and break one", "three() { true; }; one() { false; }\n", three="three")
    commit(world, "Mend one", "one() { true; }\n")
    world.sh("cd repo && git checkout -qb side && git rm -q 'öld file' tests/two")
    commit(world, "Add four", "four() { true; }\n", four="four && [ ! -e 'öld file' ]")
    world.sh("cd repo && git checkout -q main && git merge -q --no-ff side -m 'Merge side'")
    commit(world, "Tidy up", "# nothing\n")
    before = world.sh("find repo -type f -exec md5sum {} + | sort")

    assert "Wrote 3 steps from 7 commits" in mine(world)
    assert world.sh("find repo -type f -exec md5sum {} + | sort") == before
    (first, _), (second, kept), (third, last) = mined_steps(world)
    assert "Test two" in first and "- Add two, untested" in first and "`lib.sh`: `two`" in first
    assert "secret_detail" not in first and "example.com" not in first and "v1.2" not in first
    assert second.startswith("Make this change:\n\nMend one") and "- Add three" in second
    assert "Merge side" in third and "- Add four" in third
    assert kept == ["tests/one", "tests/three", "tests/two"]
    assert last == ["tests/four", "tests/one", "tests/three"]

    bench(world, "run", "--task", "./task", *CHECK)
    assert (passes(world, "oracle"), passes(world, "nop")) == ([True] * 3, [False] * 3)
    assert record(world, arm="nop")[2]["tests"]["failures"] == ["tests/four"]
    workspace = "cd out/oracle/seed-1/workspace && "
    assert world.sh(workspace + "git log --all --format=%s; ls tests") == "Start\nnever\none\n"


def test_a_flaky_test_is_left_out_and_makes_no_step(world):
    commit(world, "Start", "one() { true; }\n", one="one")
    # It passes in the runs of its own commit, and only later in every other run.
    flaky = "lucky && echo >>~/runs && n=$(wc -l <~/runs) && [ $n -le 3 -o $((n % 2)) = 0 ]"
    commit(world, "Add lucky", "lucky() { true; }\n", lucky=flaky)
    commit(world, "Add two", "two() {\n    secret_detail=1\n}\n", two="two # asked")
    said = mine(world, "--reword", "sed -n '/^<messages>/,$p' | tr a-z A-Z")
    assert "left out as flaky, and listed in task.toml: 1" in said
    [(request, required)] = mined_steps(world)
    assert required == ["tests/one", "tests/two"]
    assert "- ADD LUCKY" in request and "+TWO # ASKED" in request
    assert "SECRET_DETAIL" not in request


def test_mining_says_why_it_cannot(world):
    commit(world, "Start", "one() { true; }\n", one="one")
    commit(world, "Tidy up", "# nothing\n")
    for flags, reason in [
        ([], "no commit in the range"),
        (["--test", "true"], "name each test"),
        (["--test", "no-such-runner"], "no-such-runner: command not found"),
        (["--range", "main..main~"], "older commit first"),
        (["--range", "v9..main"], "v9..main"),
        (["--test-files", "("], "--test-files"),
        (["--out", "repo"], "not an empty folder"),
    ]:
        assert reason in mine(world, *flags, status=2)
    assert world.sh("ls") == "message\nrepo\n"


def test_a_task_mined_by_version_1_still_plays(world):
    quick_python(world)
    world.write({"old/python3": "#!/bin/sh\nexit 3"})  # The task's own has no TOML parser.
    world.env["PATH"] = f"{world.path('old')}:{world.env['PATH']}"
    bench(world, "run", "--task", FIXTURES / "mined-1", *CHECK)
    assert (passes(world, "oracle"), passes(world, "nop")) == ([True], [False])
