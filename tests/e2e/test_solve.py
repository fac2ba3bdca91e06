"""`stamina-bench solve`. The tester's own tests run the servers that it writes."""

from sim_client import SimCase, bench, files_in


class Solve(SimCase):
    turns = 0

    def test_replaces_the_solution_to_another_turn_and_keeps_other_files(self):
        folder = self.solve(100)
        (folder / "entities/mine.py").write_text("# mine\n")
        bench("solve", *self.choice, "--out", folder).check_returncode()
        self.assertEqual(
            files_in(folder), {**files_in(self.solve(0)), "entities/mine.py": "# mine\n"}
        )

    def test_does_not_overwrite_another_server(self):
        folder = self.solve(-1)
        (folder / "run.sh").write_text("mine")
        result = bench("solve", "--out", folder)
        self.assertEqual((result.returncode, files_in(folder)), (2, {"run.sh": "mine"}))
        self.assertIn("a new folder", result.stderr)
