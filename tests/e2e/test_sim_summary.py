"""The simulated model as a summariser."""

import json

from sim_client import SimCase, user

HEADINGS = ["## Validation rules", "## Retired rules", "## Standing rules", "## In progress"]


class SimSummary(SimCase):
    def setUp(self):
        said = [self.sentences(turn)[0] for turn in (3, 12, 14)]
        self.old_rule, self.revocation, self.rule = said
        self.transcript = "## Not a heading\n" + "".join(map(self.prompt, range(15)))

    def request(self, extra=""):
        text = f"<conversation>\n{self.transcript}</conversation>\nSummarise it. {extra}\n"
        return {"messages": [user(text + "\n".join(HEADINGS))], "tools": []}

    def test_puts_rules_and_current_changes_under_the_headings_asked_for(self):
        summary = self.client().ask(**self.request())["content"]
        sections = {s.splitlines()[0]: s.splitlines()[1:] for s in summary.split("\n\n")}
        self.assertEqual(list(sections), HEADINGS)
        self.assertEqual(sections["## Standing rules"], [f"- {self.rule}"])
        self.assertEqual(sections["## Retired rules"], [f"- {self.revocation}"])
        self.assertEqual(sections["## In progress"], [f"- {s}" for s in self.sentences(14)[1:]])
        self.assertIn("- faculty.region: ", summary)

    def test_follows_a_form_for_retired_rules_and_mentions_what_it_must(self):
        extra = 'Be sure to mention one_name, other_name\n- "a rule" was ended by "later words"'
        summary = self.client().ask(**self.request(extra))["content"]
        self.assertIn(f'- "{self.old_rule}" was ended by "{self.revocation}"\n', summary)
        self.assertIn("- one_name, other_name\n", summary)

    def test_repeats_only_what_it_can_see(self):
        self.transcript = self.sentences(14)[1]
        summary = self.client().ask(**self.request())["content"]
        self.assertEqual([s for s in summary.splitlines() if "[" in s], [f"- {self.transcript}"])

    def test_keeps_to_the_length_allowed_and_puts_rules_first(self):
        client = self.client()
        for request in (
            self.request("Use at most 150 tokens."),
            {**self.request(), "max_tokens": 150},
        ):
            summary = client.ask(**request)["content"]
            self.assertLessEqual(len(summary), 600)
            self.assertIn(self.rule, summary)
            self.assertIn(HEADINGS[-1], summary)

    def test_a_request_with_tools_is_recognised_but_a_mention_is_not(self):
        client = self.client()
        asked = client.ask(messages=[user(self.prompt(3)), user("Write a summary of our work.")])
        self.assertIn(self.old_rule, asked["content"])
        self.assertIn("tool_calls", client.ask(messages=[user("A summary: " + asked["content"])]))

    def test_can_lose_a_share(self):
        for loss in 0, 0.3, 1:
            client, kept = self.client(summary_loss=loss), []
            for turn in range(self.turns):
                self.transcript = self.prompt(turn)
                summary = client.ask(**self.request())["content"]
                kept += [sentence in summary for sentence in self.sentences(turn)]
            self.assertAlmostEqual(kept.count(False) / len(kept), loss, delta=0.1 * (0 < loss < 1))

    def test_can_fail_in_each_way(self):
        for fault, status, sign in [
            ("empty", 200, '"content":""'),
            ("reasoning", 200, '"content":null,"reasoning_content"'),
            ("call", 200, '"finish_reason":"tool_calls"'),
            ("chat", 200, "What shall I do next?"),
            ("cut-off", 200, '"finish_reason":"length"'),
            ("overflow", 400, "context_length_exceeded"),
            ("output-cap", 400, "max_tokens is too large"),
            ("error", 500, "server_error"),
        ]:
            with self.subTest(fault):
                client = self.client(summary_fault=fault)
                answer = client.post(**self.request())
                self.assertEqual(answer[0], status)
                self.assertIn(sign, answer[2])
                self.assertIn("tool_calls", client.ask(messages=[user(self.prompt(0))]))

    def test_can_say_more_than_it_was_given(self):
        usage = json.loads(self.client(summary_fault="echo").post(**self.request())[2])["usage"]
        self.assertGreater(usage["completion_tokens"], usage["prompt_tokens"])
