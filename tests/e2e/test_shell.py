"""Process control and containment. Each test signals and writes only what it has set up."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import zipfile
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, Skip, call, each, wait_until

KEY = "sk-test-0123456789abcdef"

# A plain child, one that ignores SIGTERM, and a daemon with no parent, session or environment.
CHILDREN = """sleep 300 & echo $! >>pids
(trap '' TERM; echo $BASHPID >>pids; exec sleep 300) &
env -i setsid -f sh -c 'echo $$ >>pids; exec sleep 300'
until [ $(wc -l <pids) = 3 ]; do sleep 0.01; done; echo up; touch up
"""


def bash(command, **arguments):
    return call("bash", command=command, **arguments)


def results(world, *replies, flags=()):
    """What the model is told after each reply."""
    model = world.serve([*replies, "Done."])
    world.run("--yes", *flags, "Go.")
    return [request.newest for request in model.requests[1:]]


def survivors(world):
    pids = world.read("pids").split()
    assert len(pids) == 3
    return [pid for pid in pids if Path("/proc", pid).exists()]


def require(world, *levels):
    world.serve([])
    report = world.stamina("doctor", *world.flags).out
    level = re.search(r"containment: +(\w+)", report)[1]
    if level not in levels:
        raise Skip(f"this kernel's containment is {level}")


@contextmanager
def outside_tmp(world):
    """Moves the world out of the temporary folders, where every command may write."""
    temporary = BUILD.resolve().is_relative_to("/tmp") or BUILD.resolve().is_relative_to("/var/tmp")
    parent = Path.home() if temporary else BUILD
    with tempfile.TemporaryDirectory(prefix="stamina-test-", dir=parent) as top:
        world.home = Path(top).resolve() / "home"
        world.project = world.home / "project"
        world.project.mkdir(parents=True)
        world.env["HOME"] = str(world.home)
        require(world, "full", "writes")
        if "Refused" not in results(world, call("write", file_path="~/probe", content=""))[0]:
            raise Skip("both the build and the home are in temporary folders")
        yield


def test_definitions_are_small(world):
    results(world)
    tools = world.model.requests[0].body["tools"]
    ours = [tool for tool in tools if tool["function"]["name"] in ("bash", "job")]
    assert len(ours) == 2 and len(json.dumps(ours, separators=(",", ":"))) < 1300


def test_output_fits_a_small_window(world):
    for window, size in ((8000, 8000), (200000, 16000)):
        (output,) = results(world, bash("seq 50000"), flags=["--context-window", window])
        assert size < len(output) < size + 400 and "\n50000\n" in output


def test_whole_output_can_be_read_unasked(world):
    def read_middle(request):
        path = re.search(r"whole output is in (.*)\]", request.newest)[1]
        assert "\n25000\n" not in request.newest
        return call("read", file_path=path, offset=25000, limit=1)

    world.serve([bash("seq 50000"), read_middle, {"expect": ["25000"], "text": "Done."}])
    world.run("--set", 'permissions.allow=["bash(seq *)"]', "Go.")
    assert not any(event["failed"] for event in world.events("result"))


def test_long_output_is_filtered_before_it_is_cut_or_saved(world):
    rows = "".join(f"customer {n},paid\n" for n in range(70000))  # too many to know by content
    world.write({"private/big.csv": rows, "a.txt": "open\n" * 9000})
    world.sh("git init -q; git add -A; git commit -qm a")
    commands = ["git show", "grep -rn '^customer 4' .; printf 'a\\0b\\nthe end'"]
    model = world.serve([*map(bash, commands), "Done."])
    world.run("--yes", "--set", "permissions.deny=read(private/)", "Go.")
    shown = [request.newest for request in model.requests[1:]]
    saved = [Path(re.search(r"output is in (.*)\]", text)[1]).read_text() for text in shown]
    for text in shown + saved:
        assert "customer" not in text and "[redacted: from a denied file]" in text
    assert saved[0].count("+open\n") == 9000 and saved[1].endswith("]\na\0b\nthe end")


def test_a_denied_diff_stays_out_of_the_end_of_a_flood(world):
    rows = "".join(f"customer {n},paid\n" for n in range(70000))
    world.write({"private/big.csv": rows})
    world.sh("git init -q; git add -A; git commit -qm a")
    model = world.serve([bash("yes 'of no interest' | head -c 18000000; echo; git show"), "Done."])
    world.run("--yes", "--set", "permissions.deny=read(private/)", "Go.")
    shown = model.requests[1].newest
    assert "customer" not in shown and "[redacted: from a denied file]" in shown


def test_a_timeout_ends_the_whole_tree(world):
    def try_until_up(request):
        if not world.path("up").exists():  # a loaded machine needs longer
            seconds = 4 ** (len(world.model.requests) - 1)
            return bash(f"rm -f pids\n{CHILDREN}wait", timeout_seconds=seconds)
        assert request.newest.startswith("up\n") and "timed out" in request.newest
        assert not survivors(world)
        return "Done."

    world.serve(try_until_up)
    world.run("--yes", "Go.")


def test_no_job_outlives_the_session(world):
    assert "job 1" in results(world, bash(CHILDREN))[0]
    assert not survivors(world)


@each(["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_nothing_outlives_a_signalled_agent(world, name):
    world.serve([bash(CHILDREN + "wait")])
    agent = world.start("run", *world.flags, "--yes", "Go.")
    wait_until(lambda: world.path("up").exists())
    assert len(survivors(world)) == 3
    os.killpg(agent.pid, getattr(signal, name))
    world.finish(agent, -signal.SIGKILL if name == "SIGKILL" else 130)
    wait_until(lambda: not survivors(world), "the children's end")


def test_the_agent_and_a_sentinel_cannot_be_signalled(world):
    require(world, "full")
    sentinel = world.start("300", program=shutil.which("sleep"))
    world.serve(
        [
            lambda _: bash(f"kill -9 {agent.pid}"),
            {"expect": ["not permitted", "Commands run contained"]}
            | bash(f"python3 -Sc 'import os; os.kill({sentinel.pid}, 9)'"),
            {"expect": ["PermissionError", "Commands run contained"], "text": "Done."},
        ]
    )
    agent = world.start("run", *world.flags, "--yes", "-")
    world.finish(agent, stdin="Go.")
    assert sentinel.poll() is None

    results(world, bash(f"kill {sentinel.pid}"), flags=["--set", "shell.containment=false"])
    assert sentinel.wait() == -signal.SIGTERM


def test_the_key_stays_with_the_agent(world):
    require(world, "full", "writes", "guard")
    world.env |= {"STAMINA_API_KEY": KEY, "OPENAI_API_KEY": KEY + "2", "ORDINARY": "passed on"}
    world.write({"pasted.txt": KEY})
    model = world.serve(
        [
            bash("env >seen; cat /proc/$PPID/environ >>seen; cat pasted.txt"),
            lambda _: bash(f"cat /proc/{agent.pid}/environ >>seen; : </proc/{agent.pid}/mem"),
            {"expect": ["environ: Permission denied", "mem: Permission denied"], "text": "Done."},
        ]
    )
    agent = world.start("run", *world.flags, "--yes", "--json", "-")
    result = world.finish(agent, stdin="Go.")
    assert model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "ORDINARY=passed on" in world.read("seen") and KEY not in world.read("seen")
    assert KEY not in world.logs()[-1].read_text() + model.requests[-1].raw + result.out


def test_writes_stay_in_the_project(world):
    with outside_tmp(world):
        world.write({"~/notes": "old\n"})
        world.path("link").symlink_to(world.path("~/notes"))
        *denied, allowed = results(
            world,
            bash("echo new >~/notes"),
            bash("echo new >link"),
            bash("rm ~/notes"),
            call("write", file_path="link", content="new\n"),
            call("edit", file_path="~/notes", old_string="old", new_string="new"),
            bash(f"touch here ~/.cache/there {world.top}/temporary"),
        )
        assert all("shell.writable" in text for text in denied), denied
        assert world.read("~/notes") == "old\n" and allowed == "(no output)"


@each(['shell.writable=["~/data"]', 'shell.writable=["/"]', "shell.containment=false"])
def test_config_widens_the_writes(world, setting):
    with outside_tmp(world):
        write = call("write", file_path="~/data/b", content="b\n")
        commands = bash("mkdir -p ~/data; echo a >~/data/a; touch ~/beyond")
        results(world, commands, write, flags=["--set", setting])
        assert world.read("~/data/a") == "a\n" and world.read("~/data/b") == "b\n"
        assert world.path("~/beyond").exists() == ("data" not in setting)


def test_test_commands_are_contained(world):
    with outside_tmp(world):
        write = call("write", file_path="a", content="")
        results(world, write, flags=["--test", "touch ran ~/escaped || true"])
        assert world.path("ran").exists() and not world.path("~/escaped").exists()


def works(world, command):
    output = results(world, bash(f"set -e; {command}"))[0]
    assert not world.events("result")[0]["failed"] and "denied" not in output, output
    return output


@each(["clone", "linked worktree"])
def test_git_works_untouched(world, kind):
    with outside_tmp(world):
        world.sh("git init -q ~/main; git -C ~/main commit -qm first --allow-empty")
        world.sh("git clone -q ~/main ." if kind == "clone" else "git -C ~/main worktree add $PWD")
        works(world, "touch a; git add a; git commit -m second; git checkout -b topic; git gc")
        assert world.sh("git log --format=%s topic") == "second\nfirst\n"


def test_pip_works_untouched(world):
    if not world.sh("python3 -c 'import pip, venv' && echo present || true"):
        raise Skip("python3 has no pip")
    with outside_tmp(world):
        with zipfile.ZipFile(world.path("tiny-1-py3-none-any.whl"), "w") as wheel:
            wheel.writestr("tiny.py", "print(6 * 7)")
            wheel.writestr("tiny-1.dist-info/METADATA", "Name: tiny\nVersion: 1")
            wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
            wheel.writestr("tiny-1.dist-info/RECORD", "")
        make = "python3 -m venv --without-pip --system-site-packages v"  # a copy takes seconds
        install = f"{make}; v/bin/python -m pip install -q --no-index *.whl"
        assert "42\n" in works(world, f"{install}; v/bin/python -m tiny")
        assert list(world.project.glob("v/lib/*/site-packages/tiny.py"))


def test_npm_works_untouched(world):
    with outside_tmp(world):
        package = {"name": "tiny", "version": "1.0.0"}
        world.write({"package/package.json": package, "package/index.js": "console.log(6 * 7)"})
        world.write({"package.json": {}, "~/.npmrc": "offline=true\nupdate-notifier=false\n"})
        install = "tar czf tiny.tgz package; npm install --no-audit ./tiny.tgz"
        assert "42\n" in works(world, f"{install}; node -e 'require(\"tiny\")'")
        assert world.path("~/.npm/_cacache").exists()


def test_cargo_works_untouched(world):
    if not shutil.which("cargo"):
        raise Skip("cargo is not installed")
    # Not through rustup, which would look for it in the scratch home.
    found = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True)
    world.env["PATH"] = f"{found.stdout.strip()}/bin:{world.env['PATH']}"
    with outside_tmp(world):
        assert "Hello, world!" in works(world, "cargo init --name tiny; cargo run --offline")
        assert world.path("~/.cargo/.package-cache").exists()


def test_check_command_gives_the_verdict_and_runs_nothing(world):
    assert "allowed" in world.stamina("check-command", "touch ran; kill $!").out
    refusal = world.stamina("check-command", "./pkill '\x1b[2Jx'", status=1).out
    assert "refused: `./pkill" in refusal and "by name" in refusal and "\x1b" not in refusal
    world.stamina("check-command", status=2)
    assert not world.path("ran").exists()
