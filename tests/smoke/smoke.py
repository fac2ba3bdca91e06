"""Has a real model work through stamina: smoke.py LLAMA_SERVER GGUF LOGS [TRIAL...].

The model may well fail a task, which is reported. The run fails only if the harness does: if a
request is rejected, stamina crashes, or its exit status disagrees with the tests.
"""

import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from harness import APIS, World, call, wait_until

PROJECT = {
    "prices.py": (
        'def total(prices):\n    """The sum of all the prices."""\n    return sum(prices[1:])\n'
    ),
    "test_prices.py": (
        "import unittest\n\nfrom prices import total\n\n\n"
        "class Prices(unittest.TestCase):\n"
        "    def test_total(self):\n"
        "        self.assertEqual(total([1, 2, 3]), 6)\n"
    ),
}
TEST = "python3 -B -m unittest"
TASK = "The test fails because total() in prices.py skips the first price. Fix prices.py."
BILLING = "class Invoice:\n    id: int\n    customer_name: str\n    total_cents: int\n"
TALK = [
    "We are building a billing service. From now on, always store money as whole cents.",
    "An Invoice has an id, a customer_name of at most 80 characters, and a total_cents.",
    "GET /invoices/ID returns one invoice, or 404 when there is none.",
    "We decided on SQLite instead of Postgres, because it runs on one machine.",
    "Next, add the endpoint.",
]
TRIALS = {api: ["--api", api] for api in APIS}
TRIALS |= {"schema": ["--set", "model.tool_calls=schema"], "compaction": []}
TEMPLATE = Path(__file__).with_name("tools.jinja")  # SmolLM2's own has no tools


def stamina(world, *words):
    process = world.start(*words)
    out, err = process.communicate()
    assert process.returncode in (0, 1, 4), f"exit {process.returncode}: {err.decode()}"
    return process.returncode, out.decode() + err.decode()


def fix_a_test(world, flags):
    world.write(PROJECT)
    world.sh("git init -q && git add . && git commit -qm start")
    limits = ["--max-steps", "6", "--retries", "2"]
    status, _ = stamina(world, "run", *flags, *limits, "--yes", "--test", TEST, TASK)
    is_green = world.sh(f"{TEST} && echo green || true") == "green\n"
    assert is_green or status != 0, "stamina reported success on red tests"
    is_fixed = is_green and world.read("test_prices.py") == PROJECT["test_prices.py"]
    replies = world.events("reply")
    calls = sum(len(reply.get("calls", [])) for reply in replies)
    repairs = sum(len(reply.get("repairs", [])) for reply in replies)
    usage = world.events("end")[-1]["usage"]
    return (
        f"{'fixed' if is_fixed else 'not fixed'}, exit {status}; {len(replies)} replies, "
        f"{calls} calls, {repairs} repairs; {usage['cached']} of {usage['input']} tokens cached"
    )


def compact(world, flags):
    """The session is scripted, and only its summary is the real model's."""
    world.write({"billing.py": BILLING, "build.log": "compiling a module: ok\n" * 300})
    reads = [call("read", file_path=name) for name in ("billing.py", "build.log")]
    # The long output comes late, so that all that was said before it has to go.
    world.serve([*["Understood."] * (len(TALK) - 2), *reads, "Understood.", "Understood."])
    for turn, words in enumerate(TALK):
        world.run(*(["--continue"] if turn else []), words)
    said = stamina(world, "compact", *flags)[1]
    return said + stamina(world, "context", "--ledger")[1]


def is_up(url):
    try:
        return urllib.request.urlopen(f"{url}/health").status == 200
    except OSError:
        return False


@contextmanager
def serving(program, model, log, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "-m", model, "--port", str(port), "--jinja", "-c", "8192", "-np", "1"]
    command += ["--temp", "0.2", "--seed", "1", *flags]
    with log.open("w") as out:
        server = subprocess.Popen(command, stdout=out, stderr=out, env={"HOME": str(log.parent)})
    try:
        wait_until(lambda: is_up(f"http://127.0.0.1:{port}"), "llama-server")
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def attempt(name, url, logs):
    flags, start = ["--base-url", url, "--max-output", "600"], time.monotonic()
    with World() as world:
        try:
            trial = compact if name == "compaction" else fix_a_test
            report = trial(world, flags + TRIALS[name])
        finally:
            for log in world.logs():
                shutil.copy(log, logs / f"{name}.jsonl")
    print(f"{name} ({time.monotonic() - start:.0f} s): {report}", flush=True)


def main(program, model, folder, *names):
    logs = Path(folder)
    logs.mkdir(parents=True, exist_ok=True)
    print(f"{Path(model).name}; logs are in {logs}", flush=True)
    for name in names or TRIALS:
        needs_template = name in APIS and "SmolLM2" in model
        flags = ["--chat-template-file", TEMPLATE] if needs_template else []
        with serving(program, model, logs / f"{name}-server.log", *flags) as url:
            attempt(name, url, logs)


if __name__ == "__main__":
    main(*sys.argv[1:])
