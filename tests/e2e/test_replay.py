"""Scoring strategies on a session that has already happened."""

from harness import call
from test_compaction import RULE, SMALL, filler, summary

FILES = 14


def record(world, *words):
    """Reads modules, and uses a name and a line of each six steps later."""
    line = "def handle_topic_{0}(request, reply_to):"
    world.write({f"m{n}.py": f"{line.format(n)}\n{filler(7000)}" for n in range(FILES)})
    script = [call("bash", command="echo once >>ran")]
    for n in range(FILES):
        script.append(call("read", file_path=f"m{n}.py"))
        if n >= 6:
            script.append(call("grep", pattern=line.format(n - 6).split("(")[0]))
    model = world.serve([*script, "Done.", "Yes."], summaries=summary([f'"{RULE}"']), rewrites=True)
    world.run("--yes", *words, RULE)
    return model


def replay(world, *words, **options):
    return world.stamina("replay", world.logs()[0].stem, *words, **options)


def missed(report):
    return sum(report["missed"][kind] for kind in ("paths", "names", "values"))


def test_the_default_wins_and_the_controls_lose_with_no_model(world):
    model = record(world)
    log, requests = world.logs()[0].read_bytes(), len(model.requests)
    rows = replay(world, "--budgets", "12k", "--json").events
    reports = {row["strategy"]: row for row in rows}
    default, whole = reports.pop("schema"), reports.pop("recorded")
    assert whole["needed"]["names"] == FILES - 6 and not any(whole["missed"].values())
    assert missed(default) == 0 and default["miss_cost"] < reports["truncate"]["miss_cost"]
    assert min(missed(reports["empty"]), missed(reports["noise"])) > (FILES - 6) / 2
    assert reports["noise"]["cost"] > reports["empty"]["cost"] > default["cost"]
    assert default["requests"] == requests and 0.4 < default["cached"] / default["input"] < 1

    text = replay(world).out
    assert "retention, not success" in text and "s schema  m mask  t truncate" in text
    assert (world.logs()[0].read_bytes(), len(model.requests)) == (log, requests)
    assert not model.summary_requests and world.read("ran") == "once\n"

    roomy = replay(world, "--compaction", "recorded,mask", "--budgets", "100k").out
    assert "Try smaller --budgets" in roomy and "Try smaller" not in text

    (stopped,) = replay(world, *SMALL, "--compaction", "none", "--json").events
    assert "window is full" in stopped["stopped"]
    assert "no compaction strategy" in replay(world, "--compaction", "mask,zip", status=2).err
    assert '"32x"' in replay(world, "--budgets", "16k,32x", status=2).err


def test_recorded_compactions_are_an_arm_and_summaries_are_asked_for(world):
    model = record(world, *SMALL, "--compaction", "summary")
    (report,) = replay(world, "--compaction", "recorded", "--json").events
    sizes = [each["after"] for each in world.events("compaction")]
    assert len(sizes) == len(report["compactions"]) > 1 and missed(report) > 0
    for size, again in zip(sizes, report["compactions"], strict=True):
        assert abs(size - again["after"]) < size / 10

    asked = len(model.summary_requests)
    words = [*SMALL, "--compaction", "summary", "--summarise", "--json"]
    (report,) = replay(world, *words).events
    assert len(model.summary_requests) - asked == report["summaries"] > 0
