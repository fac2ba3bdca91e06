"""A scratch home and project for one test, and the programs run in them."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .server import Model

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STAMINA_BUILD", ROOT / "build"))
FIXTURES = ROOT / "tests" / "fixtures"
PATIENCE = 120  # seconds, for a loaded machine; no test depends on it


class Skip(Exception):
    """This machine lacks what the test needs."""


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


class Result:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    @property
    def events(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    def __repr__(self):
        return f"exit {self.status}\n--- stdout\n{self.out[-3000:]}\n--- stderr\n{self.err[-5000:]}"


class World:
    def __enter__(self):
        self.top = Path(tempfile.mkdtemp(prefix="stamina-test-")).resolve()
        self.home, self.project = self.top / "home", self.top / "project"
        self.home.mkdir()
        self.project.mkdir()
        self.env = {"PATH": f"{BUILD}:{os.environ['PATH']}", "HOME": str(self.home)}
        self.env |= {"LANG": "C.UTF-8", "G_SLICE": "always-malloc", "G_DEBUG": "fatal-criticals"}
        self.env |= {"ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "print_stacktrace=1"}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
        self.model, self.models, self.processes = None, [], []
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        for model in self.models:
            model.close()
        shutil.rmtree(self.top, ignore_errors=True)
        faults = [fault for model in self.models for fault in model.faults]
        assert not faults, "the model's server objected:\n" + "\n".join(faults[:3])

    def write(self, files):
        """Paths are in the project, or with "~/" in the home. Text after "#!" is executable."""
        for name, content in files.items():
            path = self.path(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, str | bytes):
                content = json.dumps(content)
            data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def path(self, name):
        return self.home / name[2:] if name.startswith("~/") else self.project / name

    def read(self, name):
        """None if there is no such file."""
        path = self.path(name)
        return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None

    def sh(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.project, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout

    def serve(self, replies, **settings):
        """Starts a Model, which `flags` and `run` use from now on."""
        self.model = Model(replies, **settings)
        self.models.append(self.model)
        return self.model

    @property
    def flags(self):
        model = ["--base-url", self.model.url, "--model", "scripted", "--api", self.model.api]
        return [*model, "--context-window", "200000"]

    def start(self, *words, program="stamina", **settings):
        """Starts a program of the build, or one given by its absolute path. See `finish`."""
        stdin = subprocess.PIPE if "-" in words else subprocess.DEVNULL
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [BUILD / program, *map(str, words)],
            **{
                "cwd": self.project,
                "env": self.env,
                "start_new_session": True,
                **pipes,
                **settings,
            },
        )
        self.processes.append(process)
        return process

    def finish(self, process, status=0, stdin=""):
        """Waits for a process, and checks its exit status unless `status` is None."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        try:
            out, err = process.communicate(data or None, timeout=PATIENCE)
        except subprocess.TimeoutExpired as hang:
            raise AssertionError(f"it hung\n{(hang.stderr or b'').decode()[-3000:]}") from None
        result = Result(process.returncode, out.decode(), err.decode())
        assert status in (None, result.status), result
        assert "Sanitizer" not in result.err and "runtime error" not in result.err, result
        return result

    def stamina(self, *words, status=0, stdin="", **settings):
        return self.finish(self.start(*words, stdin=subprocess.PIPE, **settings), status, stdin)

    def run(self, *words, **settings):
        """`stamina run` against the current model."""
        return self.stamina("run", *self.flags, *words, **settings)

    def logs(self):
        """The sessions' logs, last used last."""
        paths = (self.home / ".local/state/stamina/sessions").glob("*/*.jsonl")
        return sorted(paths, key=lambda path: path.stat().st_mtime_ns)

    def events(self, kind=None):
        """The whole records in the latest session's log."""
        lines = self.logs()[-1].read_text().split("\n")[:-1] if self.logs() else []
        return [event for event in map(json.loads, lines) if kind in (None, event["type"])]
