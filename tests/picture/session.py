"""Prints the README's picture: the real program in tmux, running real tests, with scripted replies.

An argument sets the number of columns.
"""

import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path += [str(TESTS), str(TESTS / "e2e")]
import svg  # noqa: E402
from harness import World, call  # noqa: E402
from pane import AT_REST, Pane  # noqa: E402

FILES = {
    "cart.py": """\
def total(items):
    cents = sum(item["cents"] * item["count"] for item in items)
    return cents
""",
    "test_cart.py": """\
import unittest

from cart import total


class Total(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)

    def test_counts(self):
        self.assertEqual(total([{"cents": 250, "count": 2}]), 500)

    def test_whole_cents(self):
        self.assertIsInstance(total([{"cents": 999, "count": 1}]), int)
""",
}
ANSWER = """\
`total` now takes `percent_off`, and **rounds down** to whole cents:

```python
total([{"cents": 999, "count": 1}], percent_off=10)  # 899
```
"""
OLD = FILES["cart.py"].rstrip()
FLOAT, WHOLE = "cents * (1 - percent_off / 100)", "cents * (100 - percent_off) // 100"
NEW = OLD.replace("(items)", "(items, percent_off=0)").replace("return cents", f"return {FLOAT}")
REPLIES = [
    call("read", file_path="cart.py"),
    call("edit", file_path="cart.py", old_string=OLD, new_string=NEW),
    call("edit", file_path="cart.py", old_string=FLOAT, new_string=WHOLE)
    | {"text": "That made the total a float. I will keep to integers."},
    {"text": ANSWER},
]


def reply(model):
    """The next one, with the request before it counted as cached."""
    step = len(model.requests) - 1
    return REPLIES[step] | {"usage": {"cached": model.requests[-2].tokens if step else 0}}


columns = int(sys.argv[1]) if sys.argv[1:] else 88
with World() as world:
    world.project = world.home / "shop"
    world.write(FILES)
    world.serve(lambda _: reply(world.model))
    with Pane(world, "--test", "python3 -B -m unittest -v", columns=columns, rows=60) as pane:
        pane.send("Let total() in @cart.py take a percentage off", "# 899", AT_REST)
        print(svg.draw(pane.styled, columns))
