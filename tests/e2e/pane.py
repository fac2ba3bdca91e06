"""The real program on a real terminal: a tmux server of the test's own."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import wait_until

AT_REST = "Ask for anything"
CAPTURE = ["capture-pane", "-p", "-S", "-"]


class Pane:
    """Runs `stamina WORDS` under a shell, which prints its exit status and goes on to `cat`.

    With `job_control`, it first waits for the program to stop, reads a line, and brings it back.
    """

    def __init__(self, world, *words, columns=80, rows=24, flags=None, job_control=False):
        self.world, self.socket, self.open = world, Path(tempfile.mkdtemp(dir=world.top), "s"), True
        world.path("~/after").unlink(missing_ok=True)
        flags = world.flags if flags is None else flags
        stamina = shlex.join(["sh", "-c", 'echo $$ >~/pid; exec stamina "$@"', "-", *flags, *words])
        if job_control:
            stamina = f'set -m; {stamina}; s=$?; stty -g >~/stopped; echo "stop $s"; read _; fg'
        script = f'stty -g >~/before; {stamina}; s=$?; stty -g >~/after; echo "exit $s"; cat'
        config = world.top / "tmux.conf"
        config.write_text("set -g status off\nset -g history-limit 10000\n")
        self.tmux("-f", config, "new", "-d", "-x", columns, "-y", rows, "sh", "-c", script)

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        """A program that still runs must end cleanly, which is where a sanitizer reports."""
        if not self.open:
            return
        try:
            if not kind and self.world.read("~/after") is None:
                os.kill(self.pid, signal.SIGTERM)
                shown = wait_until(lambda: re.search(r"^exit \d+", self.text, re.MULTILINE))
                assert shown[0] == "exit 130", shown.string
            elif kind:
                print(self.tmux(*CAPTURE).rstrip())
        finally:
            self.close()

    def close(self):
        self.open = False
        self.tmux("kill-server")

    def tmux(self, *words, stdin=None):
        command = ["tmux", "-u", "-S", self.socket, *map(str, words)]
        settings = {"cwd": self.world.project, "env": self.world.env, "input": stdin}
        return subprocess.check_output(command, text=True, **settings)

    @property
    def pid(self):
        return int(Path(self.world.home, "pid").read_text())

    @property
    def text(self):
        """The scrollback and the screen."""
        return self.between_frames()

    @property
    def styled(self):
        return self.between_frames("-e")

    def between_frames(self, *flags):
        """tmux shows a frame as it arrives, half old and half new. A whole one has turned wrapping
        back on, and either shows the cursor or ends with a question's hint."""

        def whole():
            modes = ["display", "-p", "#{wrap_flag}#{cursor_flag}"]
            state, _, text = self.tmux(*modes, ";", *CAPTURE, *flags).partition("\n")
            asks = state == "10" and "esc to stop" in text.rstrip().rpartition("\n")[2]
            return (state == "11" or asks) and text

        return wait_until(whole, "the end of a frame").rstrip()

    def record(self):
        """Returns a function that gives every byte drawn from now on, however briefly."""
        self.tmux("pipe-pane", "cat >~/drawn")
        return lambda: self.world.read("~/drawn") or ""

    def value(self, name):
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def wait(self, *texts):
        """Waits until the terminal has all of `texts`, and returns what it has."""

        def shown():
            text = self.text
            return all(each in text for each in texts) and text

        return wait_until(shown, texts)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def paste(self, text):
        self.tmux("load-buffer", "-", ";", "paste-buffer", "-p", stdin=text)

    def send(self, message, *then):
        """Sends a message once the agent is at rest, and waits for `then` and for rest."""
        self.wait(AT_REST)
        self.type(message + "\r")
        return self.wait(*then, AT_REST) if then else None

    def resize(self, columns, rows=24):
        self.tmux("resize-window", "-x", columns, "-y", rows)

    def assert_restored(self, status):
        self.wait(f"exit {status}")
        assert self.world.read("~/before") == self.world.read("~/after")
        assert self.value("cursor_flag") == self.value("wrap_flag") == "1"
        self.paste("unmarked")
        assert "200~" not in self.wait("unmarked")
