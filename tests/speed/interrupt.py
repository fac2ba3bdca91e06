"""Times an interrupt: from the key's arrival at a terminal until the turn has ended on screen."""

import json
import os
import pty
import select
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from harness import World, call  # noqa: E402

ROUNDS = int(sys.argv[1])
TARGET = 50  # milliseconds
KEYS = {"Esc": b"\x1b", "Ctrl-C": b"\x03"}
ROOM = ("--context-window", "10000000", "--compaction", "none")  # the script has no summary
BEGUN = "echo be''gun; "


def stream(*pieces):
    events = (json.dumps({"choices": [{"delta": {"content": piece}}]}) for piece in pieces)
    return {"events": ["".join(f"data: {event}\n\n" for event in events)], "stall": 1}


CODE = (f"int begun{number} = f({number});\n" for number in range(50000))
CASES = {  # the reply, and what shows that the work is under way
    "a stream that is silent": (stream("begun"), "begun"),
    "a stream of code at full speed": (stream("```c\n", *CODE), "begun"),
    "a command": (call("bash", command=BEGUN + "sleep 100"), "begun"),
    "a command that floods": (call("bash", command="yes be''gun"), "begun"),
    "a command deaf to SIGTERM": (call("bash", command=f"trap '' TERM; {BEGUN}sleep 100"), "begun"),
    "the wait before a retry": ({"status": 429, "headers": {"Retry-After": "50"}}, "Retrying"),
}


def read_until(terminal, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], f"{text!r} never came after {seen!r}"
        seen = seen[-100:] + os.read(terminal, 1 << 16)


def measure(reply, sign, key):
    with World() as world:
        world.serve(lambda _: reply)
        terminal, far = pty.openpty()
        world.start(*world.flags, "--yes", *ROOM, stdin=far, stdout=far, stderr=far)
        for _ in range(ROUNDS):
            read_until(terminal, "Ask for anything")
            os.write(terminal, b"Go.\r")
            read_until(terminal, sign)
            start = time.monotonic()
            os.write(terminal, key)
            read_until(terminal, "Interrupted.")
            yield 1000 * (time.monotonic() - start)
            os.write(terminal, b"\x0c")  # Ctrl-L, to have the prompt drawn again


print(f"Milliseconds over {ROUNDS} rounds: median (worst). The target is {TARGET}.")
for name, (reply, sign) in CASES.items():
    cells = []
    for label, key in KEYS.items():
        times = list(measure(reply, sign, key))
        cells.append(f"{label} {statistics.median(times):4.0f} ({max(times):.0f})".ljust(20))
    print(name.ljust(34), *cells, flush=True)
