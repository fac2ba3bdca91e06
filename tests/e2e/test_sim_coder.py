"""The simulated model as a coder, and as a server."""

import json
import random

from sim_client import TOOLS, SimCase, bench, files_in, user


class SimCoder(SimCase):
    def test_writes_the_solution_with_any_set_of_tools(self):
        for tools in TOOLS:
            with self.subTest(tools):
                client = self.client(tools)
                client.turn(self.prompt(0))
                start = len(client.messages)
                client.turn(self.prompt(1))
                client.turn(self.prompt(2))
                replies = [m for m in client.messages[start:] if m["role"] == "assistant"]
                self.assertEqual(len(replies), 8)
                self.assert_solved(client, 2)
                self.assertTrue((client.workspace / "run.sh").stat().st_mode & 0o100)

    def test_makes_small_edits_turn_after_turn(self):
        client = self.client(solved=0)
        for turn in range(1, self.turns + 1):
            client.turn(self.prompt(turn))
        self.assert_solved(client, self.turns)
        edits = [arguments for name, arguments in client.calls if name == "edit"]
        self.assertGreater(len(edits), 0.7 * 5 * self.turns)
        self.assertLess(sum(len(edit["old_string"]) for edit in edits) / len(edits), 150)

    def test_has_no_memory_and_ignores_who_asks(self):
        used, fresh = self.client(solved=0), self.client()
        used.turn(self.prompt(1))
        history = used.messages[: [m["role"] for m in used.messages].index("tool") + 3]
        self.assertEqual(used.ask(messages=history), fresh.ask(messages=history, model="other"))

    def test_makes_one_call_at_a_time_within_a_small_limit_if_told_to(self):
        client = self.client(solved=1)
        client.turn(self.prompt(2), parallel_tool_calls=False, max_tokens=300)
        self.assert_solved(client, 2)
        self.assertEqual(max(len(m.get("tool_calls", [])) for m in client.messages), 1)

    def test_a_change_out_of_view_is_not_made(self):
        client = self.client(solved=0)
        hidden = next(line for line in self.sentences(1) if "usage_count" in line)
        client.turn(self.prompt(1).replace(hidden, hidden[:-5]))
        code = "".join(files_in(client.workspace).values())
        self.assertIn('"featured"', code)
        self.assertNotIn('"usage_count"', code)

    def test_a_change_already_made_is_not_undone_when_it_goes_out_of_view(self):
        client = self.client(solved=1)
        client.turn(self.sentences(1)[-1])
        self.assert_solved(client, 1)

    def test_a_rule_is_obeyed_only_in_view(self):
        rules, differences = [], 0
        forgetful, mindful = self.client(), self.client()
        for turn in range(1, self.turns + 1):
            if rules:
                forgetful.workspace, mindful.workspace = self.solve(turn - 1), self.solve(turn - 1)
                forgetful.messages, mindful.messages = [], [user("\n".join(rules))]
                forgetful.turn(self.prompt(turn))
                mindful.turn(self.prompt(turn))
                self.assert_solved(mindful, turn)
                if files_in(forgetful.workspace) != files_in(mindful.workspace):
                    differences += 1
                    break
            rules += [line for line in self.sentences(turn) if line.startswith(f"[{turn}.0]")]
        self.assertEqual(differences, 1)

    def test_outlasts_a_harness_that_masks_drops_and_loses_things(self):
        client, chance = self.client(solved=3), random.Random(1)
        use = client.use
        client.use = lambda *call: "Error." if chance.random() < 0.15 else use(*call)
        for turn in range(4, 12):
            client.messages = [user(self.sentences(3)[0]), user(self.prompt(turn))]
            while client.step():
                results = [m for m in client.messages if m["role"] == "tool"]
                chance.choice(results)["content"] = "[masked]"
                if chance.random() < 0.15:
                    del client.messages[2:]
            self.assert_solved(client, turn)

    def test_gives_up_when_no_tool_works(self):
        client = self.client(solved=0)
        client.use = lambda *call: "Permission denied."
        client.turn(self.prompt(1))
        self.assertLess(len(client.messages), 30)

    def test_ends_with_the_command_that_the_harness_names(self):
        client = self.client("shell", solved=1)
        client.messages.append(user(self.prompt(1) + "Finish by issuing `echo ALL_DONE`."))
        client.step()
        client.step()
        self.assertEqual(client.calls[-1], ("bash", {"command": "echo ALL_DONE"}))


class SimSlips(SimCase):
    def setUp(self):
        self.request = next(line for line in self.sentences(1) if "usage_count" in line)

    def maximum(self, client):
        module = (client.workspace / "entities/faculty.py").read_text()
        return module.partition('"usage_count"')[2].partition("maximum=")[2][:4]

    def test_a_slip_is_mended_only_when_feedback_points_at_it(self):
        client = self.client(solved=0, slip_rate=1)
        for prompt in self.request, "The tests failed.", "FAIL faculty.summary: unique":
            client.turn(prompt)
            self.assertEqual(self.maximum(client), "1001")
        client.turn("FAIL faculty.usage_count: limits")
        self.assertEqual(self.maximum(client), "1000")

    def test_a_failure_from_before_the_code_was_written_prevents_no_slip(self):
        client = self.client(solved=0, slip_rate=1)
        client.turn(self.request + "\nFAIL faculty.usage_count: limits")
        self.assertEqual(self.maximum(client), "1001")

    def test_a_slip_never_undoes_a_change_and_so_escapes_mending(self):
        client = self.client(solved=6, slip_rate=1)
        client.turn(next(line for line in self.sentences(7) if "must now match" in line))
        client.turn("FAIL faculty.summary: pattern")
        self.assertIn("[a-f0-9]{12}", files_in(client.workspace)["entities/faculty.py"])

    def test_mending_can_be_made_to_fail(self):
        client = self.client(solved=0, slip_rate=1, mend_rate=0)
        client.turn(self.request)
        client.turn("FAIL faculty.usage_count: limits")
        self.assertEqual(self.maximum(client), "1001")

    def test_runs_the_tests_that_it_is_told_of_and_heeds_them(self):
        client = self.client(solved=0, slip_rate=1)
        (client.workspace / "check").write_text("echo FAIL faculty.usage_count: limits")
        client.turn(self.request + "\nRun the tests with `sh check`.")
        self.assertEqual(self.maximum(client), "1000")


class SimDependencyTask(SimCase):
    flags = ("--dag",)

    def test_builds_shuffled_units_and_writes_a_plan(self):
        client = self.client()
        client.turn(self.prompt(0) + "Put your plan in agent_plans/plan.json.")
        self.assert_solved(client, 0)
        plan = json.loads((client.workspace / "agent_plans/plan.json").read_text())
        self.assertEqual(len(plan["nodes"]), len(self.sentences(0)))

    def test_leaves_out_what_builds_on_a_unit_out_of_view(self):
        client = self.client()
        hidden = next(line for line in self.sentences(0) if "." not in line.partition("]")[0])
        client.turn(self.prompt(0).replace(hidden, ""))
        code = "".join(files_in(client.workspace).values())
        self.assertIn("api.Resource(", code)
        self.assertNotIn('"{}"'.format(hidden[1:].partition("]")[0]), code)


class SimServer(SimCase):
    turns = 1

    def test_refuses_an_illegal_history(self):
        def call(arguments="{}", name="bash"):
            function = {"name": name, "arguments": arguments}
            return {"role": "assistant", "tool_calls": [{"id": "a", "function": function}]}

        client, hello = self.client(), user("Hello")
        result = {"role": "tool", "tool_call_id": "a", "content": ""}
        self.assertEqual(client.post(messages=[hello, call(), result])[0], 200)
        for complaint, messages in [
            ("at least one", []),
            ("'role'", [{"role": "robot"}]),
            ("must be followed", [hello, call()]),
            ("must be followed", [hello, call(), hello, result]),
            ("must be a response", [hello, result]),
            ("must be a response", [hello, call(), result, result]),
            ("as JSON", [hello, call('{"a'), result]),
            ("lacks", [hello, call(name=""), result]),
            ("must not be empty", [hello, {"role": "assistant", "content": ""}, hello]),
        ]:
            status, _, text = client.post(messages=messages)
            self.assertEqual(status, 400)
            self.assertIn(complaint, text)

    def test_enforces_its_window_and_the_limit_on_output(self):
        client = self.client(window=2000)
        self.assertEqual(client.post(messages=[user("word " * 1000)])[0], 200)
        status, _, text = client.post(messages=[user("word " * 1600)])
        self.assertEqual((status, "context_length_exceeded" in text), (400, True))
        reply = json.loads(client.post(messages=[user("Hello")], max_tokens=2)[2])
        self.assertEqual(reply["choices"][0]["finish_reason"], "length")
        self.assertEqual(reply["usage"]["completion_tokens"], 2)

    def test_reports_the_prefix_that_it_has_seen_before_as_cached(self):
        def cached_share(*texts):
            usage = json.loads(client.post(messages=list(map(user, texts)), tools=[])[2])["usage"]
            return round(
                usage["prompt_tokens_details"]["cached_tokens"] / usage["prompt_tokens"], 1
            )

        client, a, b = self.client(), "a" * 20000, "b" * 20000
        shares = [cached_share(a), cached_share(a, b), cached_share(b, a), cached_share(a, b)]
        self.assertEqual(shares, [0, 0.5, 0, 1])

    def test_names_a_bad_setting_and_the_cure(self):
        for setting, cure in [
            ("windows=1", "window, max_output"),
            ("window", "KEY=VALUE"),
            ("window=32k", "whole number from 1000"),
            ("fault_rate=10", "from 0 to 1"),
            ("fault_rate=nan", "from 0 to 1"),
            ("fault=hermes", "text-hermes"),
        ]:
            result = bench("sim", "--set", setting)
            self.assertEqual(result.returncode, 2)
            self.assertIn(cure, result.stderr)

    def test_answers_requests_of_any_shape(self):
        def places(value):
            for key in range(len(value)) if isinstance(value, list) else value:
                yield value, key
                if isinstance(value[key], (list, dict)):
                    yield from places(value[key])

        sound, chance = self.client("lists", solved=0), random.Random(1)
        sound.turn(self.prompt(1))
        client, statuses = self.client(fault_rate=1, stall=0, slip_rate=0.5), set()
        for _ in range(300):
            messages = sound.messages[: chance.choice([2, 5, 5, 10, 99])]
            body = json.loads(json.dumps({"messages": messages, "tools": TOOLS["lists"]}))
            body.update(stream=chance.random() < 0.5, max_tokens=chance.choice([-1, 9, 20, 1e99]))
            parent, key = chance.choice(list(places(body)))
            parent[key] = chance.choice([None, 7, "", "{}", "[1]", [], {}, [[]], "[99999999999.1]"])
            statuses.add(client.post(**body)[0])
        self.assertLessEqual({200, 400}, statuses)
