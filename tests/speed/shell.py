"""What a flood of output adds to peak memory, and what a trivial bash call costs.

It fails if the memory misses its target."""

import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import World, call

MEMORY_TARGET = 5e6
FLOODS = {
    "short lines": "yes | head -c 200000000",
    "one line": "head -c 200000000 /dev/zero | tr '\\0' x",
    "binary": "head -c 200000000 /dev/urandom",
    "from a job": "yes | head -c 200000000 &",
}
CALLS, ROUNDS = 200, 7


def peak_memory(pid):
    """Bytes, for a process and all that still descend from it."""
    peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return peak + sum(peak_memory(child) for each in lists for child in each.read_text().split())


def added_memory(command):
    peaks = []

    def measure_then(reply):
        return lambda _: peaks.append(peak_memory(agent.pid)) or reply

    flood = call("bash", command=command)
    if command.endswith("&"):
        flood["calls"] += call("job", action="wait", id=1)["calls"]
    with World() as world:
        done = {"expect": ["[The first 16777216 bytes"], "text": "Done."}
        world.serve([call("bash", command="echo"), measure_then(flood), measure_then(done)])
        agent = world.start("run", *world.flags, "--yes", "-")
        world.finish(agent, stdin="Go.")
    return peaks[1] - peaks[0]


def clocks():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic(), usage.ru_utime + usage.ru_stime


def timed(action):
    before = clocks()
    action()
    return [after - start for after, start in zip(clocks(), before, strict=True)]


def through_stamina(count):
    calls = [call("bash", command=f"echo {n}")["calls"][0] for n in range(count)]
    with World() as world:
        world.serve([{"calls": calls}, {"expect": [f"{count - 1}\n"], "text": "Done."}])
        return timed(lambda: world.run("--yes", "Go."))


def alone(count):
    script = f"for n in $(seq {count}); do bash -c 'echo $0' $n; done"
    with World() as world:
        return timed(lambda: subprocess.check_output(["sh", "-c", script], env=world.env))


def cost_of_one(run):
    """Milliseconds of wall and CPU time, with the cost of starting taken off."""
    return [1e3 * (many - one) / CALLS for many, one in zip(run(CALLS + 1), run(1), strict=True)]


def main():
    worst = 0
    for name, command in FLOODS.items():
        worst = max(worst, added := added_memory(command))
        print(f"200 MB, {name}: adds {added / 1e6:.2f} MB (target {MEMORY_TARGET / 1e6:g})")
    rounds = [cost_of_one(through_stamina) + cost_of_one(alone) for _ in range(ROUNDS)]
    medians = map(statistics.median, zip(*rounds, strict=True))
    print("echo: {:.2f} ms, {:.2f} of CPU; in bash alone {:.2f} ms, {:.2f} of CPU".format(*medians))
    return worst >= MEMORY_TARGET


if __name__ == "__main__":
    sys.exit(main())
