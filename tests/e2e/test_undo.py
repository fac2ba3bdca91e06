"""Undo takes back the agent's work, all of it and nothing else, or says first what it left."""

import hashlib
import json
import os
import random
import re
import shutil
import signal
import tempfile
from contextlib import contextmanager

from harness import FIXTURES, call, each, wait_until
from harness.server import Model
from test_checkpoints import COMMIT, listed, picture, store, turn

SMALL_LIMIT = ["--set", "checkpoints.max_file_mb=0.001"]
IDLE = "touch ../idle"  # a command that could change the project, but does not
LINES = "".join(f"{n}\n" for n in range(1, 10))


def write(path, content):
    return call("write", file_path=path, content=content)


def edit(path, old, new):
    return call("edit", file_path=path, old_string=old, new_string=new)


def meanwhile(action, step):
    """A step that the model gives after `action` has happened while it thought."""

    def reply(_):
        action()
        return call("bash", command=step) if isinstance(step, str) else step

    return reply


def saves(world, files, step=IDLE):
    return meanwhile(lambda: world.write(files), step)


def other_session(world, *steps):
    """Runs a turn of a new session to its end."""
    model = Model([call("bash", command=s) if isinstance(s, str) else s for s in steps] + ["Done."])
    world.models.append(model)
    world.stamina("run", "--yes", "--base-url", model.url, *world.flags[2:], "Other.")


def left_out(world, *words):
    """What an undo that is no success says first."""
    out = world.stamina("undo", *words, status=1).out
    assert out.startswith("Not everything was taken back:\n"), out
    return out.partition("\nOtherwise")[0]


def safety_of(result):
    return result.out.split()[-1].rstrip(".")


def test_what_the_user_saves_while_the_model_thinks_is_kept(world):
    world.write({"a": "1", "b": "1", "c": "1"})
    turn(
        world,
        saves(world, {"first": "mine"}, "echo agent >a"),
        saves(world, {"b": "mine", "new/deep": "mine"}, write("new/tool", "agent")),
        meanwhile(world.path("c").unlink, "echo agent >new/command"),
        saves(world, {"last": "mine"}, call("read", file_path="a")),
    )
    world.stamina("undo")
    files = {path: data for path, (_, data) in picture(world.project).items() if data}
    assert files == {"a": b"1"} | dict.fromkeys(["first", "b", "new/deep", "last"], b"mine")


def test_a_turn_with_no_calls_takes_back_no_file(world):
    world.serve([saves(world, {"mine": "1"}, {"text": "Thought."})])
    world.run("--yes", "Think.")
    assert "\n  " not in world.stamina("undo").out and world.read("mine") == "1"


def test_a_command_that_only_reads_claims_nothing(world):
    world.sh("mkfifo ../pipe")
    world.serve([call("bash", command="cat ../pipe"), "Done."])
    agent = world.start("run", *world.flags, "--yes", "Go.")
    with world.path("../pipe").open("w"):
        world.write({"mine": "1"})
    world.finish(agent)
    world.stamina("undo")
    assert world.read("mine") == "1"


def test_what_a_hook_changes_in_a_turn_is_the_agents(world):
    world.write({"a": "1"})
    formatter = {"hooks": [{"type": "command", "command": "echo formatted | tee -a a >b"}]}
    world.write({"~/.config/stamina/config.json": {"hooks": {"PostToolUse": [formatter]}}})
    turn(world, write("b", "2"))
    assert world.read("b") == "formatted\n"
    world.stamina("undo")
    assert (world.read("a"), world.read("b")) == ("1", None)


def test_a_save_that_the_agent_overwrote_comes_back(world):
    world.write({"a": "old"})
    turn(world, IDLE, saves(world, {"a": "mine"}, "echo agent >a"))
    world.stamina("undo")
    assert world.read("a") == "mine"


@each(["tool", "command"])
def test_another_sessions_work_is_kept(world, way):
    step = write("theirs", "2\n") if way == "tool" else "echo 2 >theirs"
    turn(world, "echo 1 >ours", meanwhile(lambda: other_session(world, step), "echo 1 >>ours"))
    world.stamina("undo")
    assert (world.read("ours"), world.read("theirs")) == (None, "2\n")


@each(["tool", "command"])
def test_another_sessions_work_is_kept_while_our_command_runs(world, way):
    world.sh("mkfifo ../go")
    world.serve([call("bash", command="echo 1 >ours; read <../go; echo 1 >later"), "Done."])
    agent = world.start("run", *world.flags, "--yes", "Go.")
    wait_until(world.path("ours").exists)
    other_session(world, write("theirs", "2\n") if way == "tool" else "echo 2 >theirs")
    world.write({"../go": "\n"})
    world.finish(agent)
    if way == "tool":
        world.stamina("undo")
    else:
        assert "theirs: it changed while a command of another session" in left_out(world)
    assert os.listdir(world.project) == ["theirs"]


def test_a_rollback_keeps_another_sessions_work(world):
    turn(world, meanwhile(lambda: other_session(world, "echo 2 >theirs"), "echo 1 >ours"))
    assert "kept the user's change to theirs" in world.stamina("rollback", "start").out
    assert os.listdir(world.project) == ["theirs"]


def test_the_return_to_green_keeps_what_the_user_saved(world):
    world.write({"state": "good\n", "notes": LINES})
    tests = ["--test", "grep -q good state", "--retries", "0", "--set", "feedback.rollback=true"]
    steps = ["echo bad >state; sed -i s/1/agent/ notes", saves(world, {"mine": "1"})]
    steps.append(meanwhile(lambda: world.sh("sed -i s/9/mine/ notes"), IDLE))
    turn(world, *steps, args=tests, status=None)
    found = [world.read(name) for name in ("state", "mine", "notes")]
    assert found == ["good\n", "1", LINES.replace("9", "mine")]


MERGES = {
    "far apart": ("s/1/A/", "s/9/U/", LINES.replace("9", "U")),
    "next to each other": ("s/4/A/", "s/5/U/", LINES.replace("5", "U")),
    "both at the end": ("$a A", "$a U", LINES + "U\n"),
    "a deletion": ("2,3d", "/7/a U", LINES.replace("7\n", "7\nU\n")),
    "the same line": ("s/4/A/", "s/A/AU/", None),
    "within the agent's lines": (r"4a A\nB", "/A/a U", None),
}


@each(MERGES)
def test_where_both_changed_a_file_the_agents_lines_go(world, case):
    agents, users, merged = MERGES[case]
    world.write({"f": LINES})
    turn(world, f"sed -i '{agents}' f; touch other")
    world.sh(f"sed -i '{users}' f; chmod 600 f")
    before = picture(world.project)
    result = world.stamina("undo", status=0 if merged else 1)
    if merged:
        assert picture(world.project) == {"f": (0o100600, merged.encode())}
        world.stamina("rollback", safety_of(result))
    assert picture(world.project) == before


def test_a_conflict_in_an_ignored_file_holds_up_the_rest_only_if_it_was_moved(world):
    world.write({".gitignore": "db\n", "db": b"\0"})
    turn(world, "echo agent | tee -a db >new")
    world.sh("echo mine >>db")
    assert "db: the user changed it too" in left_out(world) and world.read("new") is None
    turn(world, "mv db moved")
    world.write({"db": "anew"})
    assert "nothing was restored" in world.stamina("undo", status=1).err
    assert "mine" in world.read("moved")


def test_a_file_cannot_replace_a_folder_that_holds_the_users(world):
    world.write({"x": "file"})
    turn(world, "rm x; mkdir x; touch x/agents")
    world.write({"x/mine": "1"})
    assert "\n  x\n" in world.stamina("undo", status=1).err
    assert sorted(os.listdir(world.path("x"))) == ["agents", "mine"]
    world.stamina("undo", "--force")
    assert world.read("x") == "file"


@contextmanager
def job(world, script):
    """Gives the steps that start a job and wait until it is up. Its FIFOs, in ../pipes, are kept in
    memory, since on a disk a change of their times could count as a write."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as pipes:
        world.sh(f"ln -s {pipes} ../pipes; cd ../pipes; mkfifo up wake awake")
        yield (
            call("bash", command=f": >../pipes/up; {script}", background=True),
            (f"cat ../pipes/up; {IDLE}"),
        )


def save_and_wake(world):
    world.write({"mine": "1", "../pipes/wake": "\n"})
    world.read("../pipes/awake")


def test_what_a_job_writes_is_the_agents_and_a_sleeping_job_claims_nothing(world):
    def release():
        world.write({"../pipes/wake": "\n"})
        wait_until(lambda: world.read("late"))

    with job(world, "read <../pipes/wake; date >late; cat ../pipes/awake") as start:
        turn(world, *start, saves(world, {"mine": "1"}), meanwhile(release, IDLE))
    world.stamina("undo")
    assert os.listdir(world.project) == ["mine"]


def test_a_save_that_wakes_a_server_is_kept_until_forced(world):
    turn(world, "touch earlier")
    with job(world, "while :; do read <../pipes/wake && echo >../pipes/awake; done") as start:
        turn(world, "touch agents", *start, meanwhile(lambda: save_and_wake(world), IDLE))
    assert "mine: it changed while a job was running" in left_out(world)
    assert sorted(os.listdir(world.project)) == ["earlier", "mine"]
    world.stamina("undo", "--force")
    assert os.listdir(world.project) == ["earlier"]


def test_a_job_that_wakes_but_writes_nothing_claims_no_save(world):
    with job(world, "while :; do read <../pipes/wake && : >../pipes/awake; done") as start:
        turn(world, *start, meanwhile(lambda: save_and_wake(world), IDLE))
    world.stamina("undo")
    assert world.read("mine") == "1"


def test_a_kill_while_the_model_thinks_leaves_no_doubt(world):
    model = world.serve([call("bash", command="touch a"), write("b", ""), {"stall": 0}])
    agent = world.start("run", *world.flags, "--yes", "Go.")
    wait_until(lambda: len(model.requests) == 3)
    agent.send_signal(signal.SIGKILL)
    world.finish(agent, status=None)
    world.write({"mine": "1"})
    world.stamina("undo")
    assert os.listdir(world.project) == ["mine"]


@each(["mv .env env.bak", "git clean -fdxq", "echo KEY= >.env; rm -r instance", "mv instance x"])
def test_small_ignored_files_come_back(world, command):
    world.write({".gitignore": ".env\ninstance/\n__pycache__/\n", ".env": "KEY=1\n"})
    world.write({"instance/app.db": b"\0rows", "a.py": ""})
    world.sh(f"chmod 600 .env; {COMMIT}")
    before = picture(world.project)
    world.write({"__pycache__/a.pyc": ""})
    turn(world, command)
    world.stamina("undo")
    shutil.rmtree(world.path("__pycache__"), ignore_errors=True)
    assert picture(world.project) == before


def test_saved_ignored_files_reach_no_diff_log_or_model(world):
    world.write({".gitignore": "local*\n", "local.cfg": "old-s3cret\n", "state": "good\n"})
    world.write({"local/more": "deep-s3cret\n"})
    tests = ["--test", "grep -q good state", "--retries", "0", "--set", "feedback.rollback=true"]
    command = "cp local.cfg copy; sed -i s/old/new/ local.cfg; rm -r local; echo bad >state"
    turn(world, command, args=tests, status=None)
    turn(world, command + "; : >.gitignore", args=["--test", ""])
    diff = world.stamina("diff", "start").out
    assert "+bad" in diff and "+bad" in world.model.requests[-1].text
    assert "s3cret" not in diff + world.model.requests[-1].raw + world.logs()[0].read_text()
    assert not any(
        "local" in path for e in world.events("checkpoint")[:2] for path in e.get("paths", [])
    )
    assert store(world).stat().st_mode & 0o077 == 0


def test_dependencies_and_build_output_are_not_saved(world):
    world.write({".gitignore": "target/\nmy-env/\n*.o\n", "target/app": "BULK", "a.o": "BULK"})
    world.write({"my-env/pyvenv.cfg": "BULK", "node_modules/x/index.js": "BULK"})
    turn(world, "rm -r node_modules a.o; mkdir -p pkg/__pycache__ .venv; touch pkg/a.py")
    saved = world.sh(
        f"git --git-dir={store(world)} cat-file --batch-all-objects --batch | tr -cd A-Z"
    )
    assert "BULK" not in saved
    result = world.stamina("undo", status=1).out
    assert re.findall(r"\n  (\S+): ", result) == ["node_modules"] and "in .venv" in result
    assert not world.path("pkg").exists()


def test_ignored_files_past_the_limit_are_named(world):
    world.write(
        {".gitignore": "data/\n.env\n", ".env": "1", "data/a": "a" * 900, "data/b": "b" * 800}
    )
    limit = ["--set", "checkpoints.max_ignored_mb=0.001"]
    turn(world, "rm .env data/b", "echo >data/a", args=limit)
    assert re.findall(r"\n  (\S+): ", left_out(world, *limit)) == ["data/a"]
    assert (world.read(".env"), world.read("data/b")) == ("1", "b" * 800)


def test_a_file_that_grew_past_the_limit_is_restored(world):
    world.write({"grows": "small"})
    turn(world, "head -c 5000 /dev/zero | tee -a grows >new", args=SMALL_LIMIT)
    after = picture(world.project)
    result = world.stamina("undo", *SMALL_LIMIT)
    assert os.listdir(world.project) == ["grows"] and world.read("grows") == "small"
    world.stamina("rollback", safety_of(result), *SMALL_LIMIT)
    assert picture(world.project) == after


ONLY_COPIES = {
    "mv large moved": "moved",
    "gzip large": "large.gz",
    "mv ../outside inside": "inside",
    "mv node_modules/patched.js small": "small",
}


@each(ONLY_COPIES)
def test_what_may_be_the_only_copy_stays(world, command):
    world.write({"large": bytes(5000), "../outside": "1", "node_modules/patched.js": "2"})
    world.write({"small": "3"})
    turn(world, args=SMALL_LIMIT)
    turn(world, f"{command}; echo plain >plain", args=SMALL_LIMIT)
    copy = ONLY_COPIES[command]
    content = world.read(copy)
    assert re.search(f"\n  {copy}: .*only copy", left_out(world, *SMALL_LIMIT))
    assert (world.read(copy), world.read("plain")) == (content, None)


def test_a_write_outside_the_project_is_named(world):
    turn(world, write("../elsewhere", "1"))
    assert f"{world.top}/elsewhere: it was created" in left_out(world)


INDEXES = {
    "split": "git init -q && git config core.splitIndex true",
    "sha256": "git init -q --object-format=sha256",
    "worktree": "git init -q ../main && git -C ../main commit -qm x --allow-empty && "
    "git -C ../main worktree add -q ../project",
}


@each(INDEXES)
def test_a_tracked_file_is_covered_whatever_ignores_it(world, kind):
    world.sh(INDEXES[kind])
    world.write({".gitignore": "dist/\n", "dist/app.js": "1\n", "dist/loose": "1\n"})
    world.sh("git add -f dist/app.js && git commit -qm start && git add .gitignore")
    turn(world, "echo 2 | tee dist/app.js dist/loose")
    assert "+2" in world.stamina("diff").out
    world.stamina("undo")
    assert (world.read("dist/app.js"), world.read("dist/loose")) == ("1\n", "2\n")


GIT_WORK = [
    "echo 2 >a; git commit -qam agent",
    "git commit -qm empty --allow-empty",
    "git switch -qc topic/x; echo 2 >a; git commit -qam agent; git tag v2",
    "git branch -qD old/branch",
    "git mv a b",
    "echo 2 >a; git stash -q",
    "git init -q inner",
]


@each(GIT_WORK)
def test_work_in_git_is_named_with_the_command_that_takes_it_back(world, command):
    world.write({"a": "1\n"})
    world.sh(f"{COMMIT} && git branch old/branch")
    state = "git show-ref --head; git status -sb; find . -name .git"
    before = world.sh(state)
    turn(world, command)
    for cure in re.findall("to take that back: (.*)", left_out(world)):
        world.sh(cure)
    assert world.sh(state) == before


def test_a_deleted_repository_is_named_and_the_users_commit_is_not(world):
    world.write({"child/a": "1", "top": "1"})
    origin = "git remote add origin https://me:t0ken@example.com/x.git"
    world.sh(f"git init -q; (cd child && {COMMIT} && {origin})")
    commit = meanwhile(lambda: world.sh("git add top; git commit -qm mine"), "rm -rf child")
    turn(world, IDLE, commit)
    (said,) = left_out(world).split("\n  ")[1:]
    assert said.startswith("child/.git: it was deleted") and "https://example.com/x.git" in said
    assert world.read("child/a") == "1"


def test_the_start_of_a_long_turn_outlives_pruning(world):
    world.write({"f": LINES})
    keep = ["--set", "checkpoints.keep=6"]
    turn(world, "touch earlier", args=keep)
    steps = ["sed -i s/1/A/ f", meanwhile(lambda: world.sh("sed -i s/9/U/ f; touch mine"), IDLE)]
    for n in range(12):
        steps += [write(f"tool{n}", str(n)), f"echo {n} >command{n}; sed -i '2a {n}' f"]
    turn(world, *steps, args=keep)
    assert (store(world) / "journal").read_text().count('"kind"') < 13
    world.stamina("undo")
    assert sorted(os.listdir(world.project)) == ["earlier", "f", "mine"]
    assert world.read("f") == LINES.replace("9", "U")


@each(["echo 2 >a", "echo 2 >../far", "sed -i s/1/2/ a", "rm a b", "tool"])
def test_hard_links_are_kept(world, command):
    world.write({"a": "1\n"})
    world.sh("ln a b; ln a ../far" if command != "rm a b" else "ln a b")
    steps = [call("read", file_path="a"), edit("a", "1", "2")] if command == "tool" else [command]
    turn(world, *steps)
    world.stamina("undo")
    assert world.read("a") == "1\n" and world.path("a").samefile(world.path("b"))
    assert command == "rm a b" or world.path("a").samefile(world.path("../far"))


def test_a_link_is_joined_though_it_gets_its_old_inode_number(world):
    # ext4 gives out the lowest free number. The spares leave some below the file's own, and there
    # are enough links that one of the later ones gets that.
    spares, links = [f"spare{n}" for n in range(20)], [f"link{n}" for n in range(60)]
    world.write(dict.fromkeys([*spares, "a"], "1\n"))
    for link in links:
        os.link(world.path("a"), world.path(link))
    with open(world.path("a")):  # so that nothing takes the number before the undo
        turn(world, "rm a link*")
        world.sh("rm spare*")
    world.stamina("undo")
    assert all(world.path(link).samefile(world.path("a")) for link in links)


def test_a_link_that_the_agent_made_is_not_written_through(world):
    world.write({"a": "a", "../other": "other"})
    turn(world, "ln -f ../other a")
    world.stamina("undo")
    assert (world.read("a"), world.read("../other")) == ("a", "other")


@each(["renamed", "copied"])
def test_sessions_and_checkpoints_follow_their_folder(world, way):
    turn(world, "touch a", prompt="Remember me.")
    world.sh("mv ../project ../new" if way == "renamed" else "cp -a . ../new; rm -r ../project")
    world.project = world.top / "new"
    session = ["--continue"]
    if way == "copied":
        session = re.search(r"--resume \S+", world.stamina("undo", status=2).err)[0].split()
    world.model.replies.append({"sent": ["Remember me."], "text": "Yes."})
    world.run(*session, "Still there?")
    for _ in range(2):
        world.stamina("undo", *session[: 2 * (way == "copied")])
    assert os.listdir(world.project) == []


def test_a_session_and_a_store_of_version_1_undo(world):
    """The turns were: `mv .env env.bak` and changes to a and new; build/x and a; one undone."""
    state = world.path("~/.local/state/stamina")
    name = hashlib.sha256(b"/nonexistent/project").hexdigest()[:16]
    shutil.copytree(FIXTURES / "project-1/store", state / "checkpoints" / name)
    (log,) = (FIXTURES / "project-1").glob("*.jsonl")
    (state / "sessions/project").mkdir(parents=True)
    shutil.copy(log, state / "sessions/project")
    world.write({".gitignore": ".env\nbuild/\n", "env.bak": "KEY=1\n", "a": "one\n2\nthree\n"})
    world.write({"b": "mine\n", "build/x": "y\n", "new": "new\n"})
    resume = ["--resume", log.stem]

    old = [json.loads(line) for line in (store(world, b"/nonexistent/project") / "journal").open()]
    assert [item["tree"] for item in listed(world, *resume)] == [item["tree"] for item in old[1:]]
    world.stamina("undo", *resume)
    assert (world.read("a"), world.read("build/x")) == ("one\n2\n3\n", "x\n")
    assert "env.bak: it may hold the only copy of .env" in left_out(world, *resume)
    assert [world.read(name) for name in ("a", "b", "env.bak")] == [
        "1\n2\n3\n",
        "mine\n",
        "KEY=1\n",
    ]


class Mix:
    """Every line that anyone writes is unique, and its first letter says whose it is."""

    NAMES = ("a", "b", "d/c", "d/e/f", "n/g", ".env", "local/db")

    def __init__(self, world, seed):
        self.world, self.random, self.count = world, random.Random(seed), 0
        self.kept = {}  # each line that is not the agent's, and its file
        world.write({".gitignore": ".env\nlocal/\n"})
        for name in self.random.sample(self.NAMES, 5) * 6:
            self.save("O", name)

    def line(self, author):
        self.count += 1
        return f"{author}{self.count}."

    def with_line(self, name, line):
        lines = (self.world.read(name) or "").splitlines(keepends=True)
        lines.insert(self.random.randint(0, len(lines)), line + "\n")
        return "".join(lines)

    def save(self, author="U", name=None):
        name, line = name or self.random.choice(self.NAMES), self.line(author)
        self.kept[line] = name
        text = self.with_line(name, line)
        if author != "S":
            self.world.write({name: text})
        elif self.random.random() < 0.5:
            other_session(self.world, call("read", file_path=name), write(name, text))
        else:
            other_session(self.world, f"mkdir -p $(dirname {name}); printf '{text}' >{name}")

    def step(self, _):
        chance = self.random.random()
        if chance < 0.35:
            self.save("S" if chance < 0.08 else "U")
        name, other = self.random.sample(self.NAMES, 2)
        line = self.line("A")
        if self.random.random() < 0.4:
            calls = call("read", file_path=name), write(name, self.with_line(name, line))
            return {"calls": [reply["calls"][0] for reply in calls]}
        command = self.random.choice(
            [f"echo {line} >>{name}", f"sed -i '2i {line}' {name}", f"sed -i 3d {name}", "ls"] * 3
            + [f"rm {name}", f"mv {name} {other}", f"cp {name} {other}", f"echo {line} >{name}"]
            + [f"chmod +x {name}", "rm -r d"]
        )
        return call("bash", command=f"mkdir -p d/e n local; {command}")

    def lines(self):
        files = picture(self.world.project).items()
        return {
            (line, name) for name, (_, data) in files for line in (data or b"").decode().split()
        }


@each(range(int(os.environ.get("SEEDS", "8"))))
def test_in_any_mix_the_users_lines_survive_and_success_leaves_none_of_the_agents(world, seed):
    mix = Mix(world, seed)
    keep = ["--set", f"checkpoints.keep={4 if seed % 3 else 1000}"]
    turn(world, *[mix.step] * 8, args=[*keep, "--set", "permissions.allow=read"])
    mix.save()
    before = picture(world.project)
    result = world.stamina(*["undo"] if seed % 2 else ["rollback", "start"], status=None)
    if result.status:
        assert (
            "nothing was restored" in result.err
            and picture(world.project) == before
            or (result.out.startswith("Not everything was taken back"))
        ), result
        survivors = {line for line, _ in mix.lines()}
        for _, data in before.values():
            assert {w for w in (data or b"").decode().split() if w in mix.kept} <= survivors
    else:
        assert mix.lines() == {*mix.kept.items(), (".env", ".gitignore"), ("local/", ".gitignore")}
    if result.out:
        world.stamina("rollback", safety_of(result))
        assert picture(world.project) == before
