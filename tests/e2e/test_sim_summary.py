"""The simulated model as a summariser."""

import json

from harness import each
from sim_client import TURNS, Sim, user

HEADINGS = ["## Standing rules", "## Next steps", "## Notes"]


def rules_of(sim):
    """An old rule, its revocation, and a live rule."""
    return [sim.sentences(turn)[0] for turn in (3, 12, 14)]


def request(transcript, extra=""):
    text = f"<conversation>\n{transcript}</conversation>\nSummarise it. {extra}\n"
    return {"messages": [user(text + "\n".join(HEADINGS))], "tools": []}


def story(sim):
    return "## Not a heading\n" + "".join(map(sim.prompt, range(15)))


def test_puts_rules_and_current_changes_under_the_last_heading_asked_for(world):
    sim = Sim(world)
    _, revocation, rule = rules_of(sim)
    summary = sim.client().ask(**request(story(sim)))["content"]
    sections = {s.splitlines()[0]: s.splitlines()[1:] for s in summary.split("\n\n")}
    assert list(sections) == HEADINGS
    said = [line[2:] for line in sections[HEADINGS[-1]] if line.startswith("- [")]
    assert said == [revocation, rule, *sim.sentences(14)[1:]]
    assert "- faculty.region: " in summary


def test_the_headings_of_a_quoted_summary_are_not_asked_for(world):
    sim = Sim(world)
    body = request(story(sim))
    quoted = "<earlier-summary>\n## Notes\n(none)\n</earlier-summary>\n"
    body["messages"][0]["content"] = quoted + body["messages"][0]["content"]
    summary = sim.client().ask(**body)["content"]
    assert [line for line in summary.splitlines() if line.startswith("#")] == HEADINGS


def test_no_wording_of_a_request_changes_what_it_says(world):
    sim = Sim(world)
    extra = 'Be sure to mention one_name, other_name\n- "a rule" is retired by "later words"'
    plain, coached = (sim.client().ask(**request(story(sim), more)) for more in ("", extra))
    assert plain["content"] == coached["content"]


def test_repeats_only_what_it_can_see(world):
    sim = Sim(world)
    sentence = sim.sentences(14)[1]
    summary = sim.client().ask(**request(sentence))["content"]
    assert [s for s in summary.splitlines() if "[" in s] == [f"- {sentence}"]


def test_keeps_to_the_length_allowed_and_puts_rules_first(world):
    sim = Sim(world)
    client = sim.client()
    for body in (
        request(story(sim), "Use at most 150 tokens."),
        {**request(story(sim)), "max_tokens": 150},
    ):
        summary = client.ask(**body)["content"]
        assert len(summary) <= 600
        assert rules_of(sim)[-1] in summary
        assert HEADINGS[-1] in summary


def test_a_request_with_tools_is_recognised_but_a_mention_is_not(world):
    sim = Sim(world)
    client = sim.client()
    asked = client.ask(messages=[user(sim.prompt(3)), user("Write a summary of our work.")])
    assert rules_of(sim)[0] in asked["content"]
    assert "tool_calls" in client.ask(messages=[user("A summary: " + asked["content"])])


def test_can_lose_a_share(world):
    sim = Sim(world)
    for loss in 0, 0.3, 1:
        client, kept = sim.client(summary_loss=loss), []
        for turn in range(TURNS):
            summary = client.ask(**request(sim.prompt(turn)))["content"]
            kept += [sentence in summary for sentence in sim.sentences(turn)]
        assert abs(kept.count(False) / len(kept) - loss) <= 0.1 * (0 < loss < 1)


FAILURES = {
    "empty": (200, '"content":""'),
    "reasoning": (200, '"content":null,"reasoning_content"'),
    "call": (200, '"finish_reason":"tool_calls"'),
    "chat": (200, "What shall I do next?"),
    "cut-off": (200, '"finish_reason":"length"'),
    "overflow": (400, "context_length_exceeded"),
    "output-cap": (400, "max_tokens is too large"),
    "error": (500, "server_error"),
}


@each(FAILURES)
def test_can_fail(world, fault):
    sim = Sim(world)
    client = sim.client(summary_fault=fault)
    status, _, text = client.post(**request(story(sim)))
    assert (status, FAILURES[fault][1] in text) == (FAILURES[fault][0], True), text
    assert "tool_calls" in client.ask(messages=[user(sim.prompt(0))])


def test_can_say_more_than_it_was_given(world):
    sim = Sim(world)
    usage = json.loads(sim.client(summary_fault="echo").post(**request(story(sim)))[2])["usage"]
    assert usage["completion_tokens"] > usage["prompt_tokens"]
