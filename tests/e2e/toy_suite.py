"""A test suite that costs nothing to run: each file in t/ is a test, and holds its own verdict."""

from harness import call

CHECK = """#!/bin/sh
status=0
for test in t/*; do
    read -r verdict <"$test"
    case $verdict in
    ok) echo "ok - ${test#t/}" ;;
    skip) echo "ok - ${test#t/} # SKIP" ;;
    *) printf 'not ok - %s\\n# it holds %s\\n' "${test#t/}" "$verdict"; status=1 ;;
    esac
done
exit $status
"""


def install(world, **verdicts):
    world.write({"check": CHECK} | {f"t/{name}": f"{text}\n" for name, text in verdicts.items()})


def shell(command):
    return call("bash", command=command)


def make(**verdicts):
    """A reply that sets the verdicts, by a shell command."""
    return shell("; ".join(f"echo {text} >t/{name}" for name, text in verdicts.items()))


def told(*texts, then="Done.", absent=()):
    """The reply `then`, to a request that has to bring these texts."""
    reply = {"text": then} if isinstance(then, str) else then
    return reply | {"expect": texts, "absent": absent}


def runs(world):
    return [event["passed"] for event in world.events("tests")]
