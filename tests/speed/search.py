"""Times grep, glob and outline on 20,000 files, through the real program, beside git's commands."""

import random
import resource
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from harness import World, call  # noqa: E402

FILES, ROUNDS = 20_000, 3
GREP = "git grep --threads=1 --untracked -nP"
SEARCHES = [
    (call("grep", pattern="needle"), f"{GREP} needle"),
    (call("grep", pattern=r"item_\d+, 424\d\d"), rf"{GREP} 'item_\d+, 424\d\d'"),
    (call("grep", pattern="compute"), f"{GREP} compute"),
    (call("glob", pattern="**/*.c"), "git ls-files -o --exclude-standard '*.c'"),
    (call("outline"), None),
]


def write_project(world):
    dice = random.Random(1)
    lines = [
        f"    int value_{i} = compute(item_{dice.randrange(999)}, {dice.randrange(99999)});\n"
        for i in range(20_000)
    ]
    for i in range(FILES):
        text = "".join(lines[i : i + dice.randrange(5, 190)]) + "needle\n" * (i % 5000 == 0)
        world.write({f"src/{i // 500}/{i // 20}/file{i}.c": text})
    world.write({".gitignore": "build/\n*.o\n*.log\n/dist\n**/cache/*\n"})
    world.sh("git init -q")


def cpu_ms(action, *arguments):
    """The processor time of the programs that `action` runs, which a busy machine changes least."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    action(*arguments)
    return (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start) * 1000


def run_session(world, replies):
    world.serve([*replies, "Done."])
    world.run("--set", "checkpoints.enabled=false", "--set", "feedback.stall_checks=false", "Go.")
    assert not any(result["failed"] for result in world.events("result"))


with World() as world:
    write_project(world)
    idle = cpu_ms(run_session, world, [])
    for reply, command in SEARCHES:
        name, arguments = reply["calls"][0].values()
        ours = (cpu_ms(run_session, world, [reply] * ROUNDS) - idle) / ROUNDS
        line = f"{name:8}{arguments.get('pattern', ''):20}{ours:6.0f} ms"
        if command:
            git = cpu_ms(world.sh, f"{command} >/dev/null;" * ROUNDS) / ROUNDS
            line += f"   git{git:6.0f} ms"
        print(line, flush=True)
