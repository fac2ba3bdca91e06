"""What end-to-end tests are made of. See tests/README.md."""

from .server import APIS
from .world import BUILD, FIXTURES, ROOT, Skip, World, has_ended, wait_until

__all__ = ["APIS", "BUILD", "FIXTURES", "ROOT", "Skip", "World"]
__all__ += ["call", "each", "has_ended", "wait_until"]


def call(name, /, **arguments):
    """A reply with one call."""
    return {"calls": [{"name": name, "arguments": arguments}]}


def each(values):
    """Runs the test once for each value, which it gets after the world."""

    def mark(test):
        test.values = list(values)
        return test

    return mark
