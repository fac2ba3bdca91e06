"""The least agent that the simulated model can work through, with other agents' sets of tools."""

import http.client
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BENCH = str(Path(os.environ["STAMINA_BUILD"]) / "stamina-bench")


def tool(name, **properties):
    """A parameter is given by its schema or its description, and one ending in _ is optional."""
    schemas = {
        key.rstrip("_"): {"type": "string", "description": value} if type(value) is str else value
        for key, value in properties.items()
    }
    required = [key for key in properties if not key.endswith("_")]
    schema = {"type": "object", "properties": schemas, "required": required}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


PAIRS = {"type": "array", "items": tool("", oldText="", newText="")["function"]["parameters"]}
TOOLS = {
    "snake": [
        tool("outline", file_path=""),
        tool("bash", command="", timeout_seconds_=""),
        tool("read", file_path="", offset_=""),
        tool("write", file_path="", content=""),
        tool("edit", file_path="", old_string="", new_string=""),
    ],
    "camel": [
        tool("bash", command="", description="", timeout_="In milliseconds"),
        tool("read", filePath="An absolute path, not a relative one", offset_=""),
        tool("write", filePath="", content=""),
        tool("edit", filePath="", oldString="", newString=""),
    ],
    "lists": [
        tool("bash", command=""),
        tool("read", path="", offset_=""),
        tool("write", path="", content=""),
        tool("edit", path="", edits=PAIRS),
    ],
    "shell": [tool("bash", command="")],
}


def bench(*words):
    return subprocess.run([BENCH, *map(str, words)], capture_output=True, text=True)


def user(text):
    return {"role": "user", "content": text}


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_text()
        for path in folder.rglob("*")
        if path.suffix in (".py", ".sh")
    }


class Client:
    def __init__(self, port, workspace, tools):
        self.port, self.workspace, self.style = port, workspace, tools
        self.messages = [{"role": "system", "content": "You write code."}]
        self.calls = []

    def post(self, **body):
        """The status, the headers, and the body as far as it came."""
        body = {"model": "sim", "messages": self.messages, "tools": TOOLS[self.style], **body}
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("POST", "/v1/chat/completions", json.dumps(body))
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()
        except http.client.IncompleteRead as cut:
            return "cut", response.headers, cut.partial.decode()
        finally:
            connection.close()

    def ask(self, **body):
        status, _, text = self.post(**body)
        assert status == 200, text
        return json.loads(text)["choices"][0]["message"]

    def shell(self, command):
        options = dict(cwd=self.workspace, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = subprocess.run(["sh", "-c", command], text=True, **options).stdout
        wrapped = {"shell": json.dumps({"output": output}), "camel": f"Output: {output}"}
        return wrapped.get(self.style, output)

    def use(self, name, arguments):
        self.calls.append((name, arguments))
        if name == "bash":
            return self.shell(arguments["command"])
        path, *rest = arguments.values()
        assert path.startswith("/") == (self.style == "camel")
        path = self.workspace / path
        if name == "write":
            path.parent.mkdir(exist_ok=True)
            path.write_text(rest[0])
        elif not path.exists():
            return "No such file."
        elif name == "read":
            lines = list(enumerate(path.read_text().splitlines(), 1))
            form = {"snake": "{:4}\t{}\n", "camel": "{}: {}\n", "lists": "{1}\n"}[self.style]
            return "".join(form.format(*line) for line in lines)
        else:
            old, new = rest[0][0].values() if self.style == "lists" else rest
            assert path.read_text().count(old) == 1
            path.write_text(path.read_text().replace(old, new))
        return "Done."

    def step(self, **body):
        """Asks once and runs the calls. Returns whether there were any."""
        message = self.ask(**body)
        self.messages.append(message)
        for call in message.get("tool_calls", []):
            result = self.use(call["function"]["name"], json.loads(call["function"]["arguments"]))
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return "tool_calls" in message

    def turn(self, prompt, **body):
        self.messages.append(user(prompt))
        assert any(not self.step(**body) for _ in range(100)), "the turn never ended"


class SimCase(unittest.TestCase):
    seed, turns, flags = 3, 30, ()

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.root = Path(folder.name).resolve()
        cls.choice = ("--seed", str(cls.seed), *cls.flags)
        bench("generate", *cls.choice, "--turns", cls.turns, "--out", cls.root / "scenario")

    def prompt(self, turn):
        return (self.root / f"scenario/turn-{turn:03}/prompt.md").read_text()

    def sentences(self, turn):
        return [line for line in self.prompt(turn).splitlines() if line.startswith("[")]

    def solve(self, turn):
        folder = Path(tempfile.mkdtemp(dir=self.root))
        if turn >= 0:
            bench("solve", *self.choice, "--turn", turn, "--out", folder).check_returncode()
        return folder

    def assert_solved(self, client, turn):
        self.assertEqual(files_in(client.workspace), files_in(self.solve(turn)))

    def client(self, tools="snake", solved=-1, **settings):
        command = [BENCH, "sim", *self.choice, "--turns", str(self.turns)]
        command += [f"--set={key}={value}" for key, value in settings.items()]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(self.stop, server)
        port = int(server.stdout.readline().split(b":")[2].split(b"/")[0])
        return Client(port, self.solve(solved), tools)

    def stop(self, server):
        server.terminate()
        errors = server.communicate()[1]
        self.assertEqual(server.returncode, 0, errors)
