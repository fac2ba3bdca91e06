"""`stamina-bench report`, on results of format 1: two arms on two seeds, with their texts cut."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BENCH = str(Path(os.environ["STAMINA_BUILD"]) / "stamina-bench")
FIXTURE = Path(__file__).parent.parent / "fixtures/results-1"


class Report(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        self.study = shutil.copytree(FIXTURE, self.root / "study")
        self.record = self.study / "slips/seed-1/results.jsonl"
        self.lines = [json.loads(line) for line in self.record.read_text().splitlines()]

    def save(self):
        self.record.write_text("".join(json.dumps(line) + "\n" for line in self.lines))

    def report(self, *words, status=0):
        done = subprocess.run([BENCH, "report", self.study, *words], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else done.stdout

    def arm(self, index, *words):
        self.report(*words)
        return json.loads((self.study / "report.json").read_text())["arms"][index]

    def test_the_tables(self):
        text = " ".join(self.report().split())
        self.assertIn("SIMULATED MODEL", text)
        self.assertIn("slips: sim.slip_rate 0.2, sim.mend_rate 0.5.", text)
        self.assertIn("| slips | 0.5 ± 0.5 (0%) | 1.0 ± 1.0 (0%) | 1.5 ± 0.5 (0%) |", text)
        self.assertIn("| turns passed | 2 | -5.5 | -6.0 to -5.0 | lower, on few pairs |", text)
        self.assertIn("| compactions | 2 | -0.5 | -1.0 to 0.0 | includes zero |", text)

    def test_cost_follows_the_prices(self):
        prices = {"uncached": 3, "cached": 0.5, "output": 20}
        cost = sum(
            line["traffic"][purpose][kind] * price / 1e6
            for line in self.lines[1:-1]
            for purpose in ("step_tokens", "summary_tokens")
            for kind, price in prices.items()
        )
        run = self.arm(1, "--prices", "3, 0.5, 20")["runs"][0]
        self.assertAlmostEqual(run["scores"]["cost"], cost)

    def test_the_harness_is_blamed_by_rule(self):
        cases = [
            ("traffic", "ending", "invalid_call", "invalid call"),
            ("traffic", "ending", "summary", "compaction"),
            ("traffic", "ending", "overflow", "context overflow"),
            ("agent", "exit", 143, "killed itself"),
            ("agent", "timed_out", True, "timed out"),
        ]
        for part, key, value, cause in cases:
            self.lines[-2][part][key] = value
            self.save()
            self.assertEqual(self.arm(1)["runs"][0]["ended_by"], cause)

    def test_an_unfinished_run_is_named_and_left_out(self):
        self.lines.pop()
        self.save()
        self.assertIn("UNFINISHED, and left out of every figure, are seeds 1.", self.report())
        self.assertEqual(self.arm(1)["scores"]["turns"]["count"], 1)

    def test_text_stays_text(self):
        hostile = "</script><script>alert(1)</script> @DATA@ \x1b[2J"
        self.lines[0]["arm"] = '=cmd|"x",\x1b[2J'
        self.lines[-2]["diff"] = hostile
        self.save()
        self.assertNotIn("\x1b", self.report())
        page = (self.study / "report.html").read_text()
        data = json.loads(page.split('id="data">')[1].split("</script>")[0])
        self.assertEqual(data["arms"][2]["runs"][0]["failures"][-1]["diff"], hostile)
        with open(self.study / "report.csv") as rows:
            self.assertEqual(list(csv.DictReader(rows))[-1]["arm"], "'" + self.lines[0]["arm"])

    def test_a_file_saved_by_an_editor_reads_alike(self):
        clean = self.report()
        self.record.write_bytes(b"\xef\xbb\xbf" + self.record.read_bytes().replace(b"\n", b"\r\n\n"))
        self.assertEqual(self.report(), clean)

    def test_what_cannot_be_merged_is_refused(self):
        self.lines[-2]["agent"]["restarts"] = 3
        self.save()
        self.assertIn("two runs of one arm on one seed", self.report(FIXTURE, status=2))
        self.lines[0]["settings"]["retries"] = 9
        self.save()
        self.assertIn("retries 9 and 2", self.report(status=2))
        self.lines[0]["version"] = 2
        self.save()
        self.assertIn("have format 2", self.report(status=2))
        self.record.write_text("not JSON\n")
        self.assertIn("results.jsonl, line 1", self.report(status=2))
