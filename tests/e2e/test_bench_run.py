"""The benchmark's runner, with Stamina or a small shell script for the agent."""

import fcntl
import json
import signal

from bench_client import HOME, KEY, WORKSPACE, Service, bench, record, report, toy
from harness import APIS, BUILD, call, each, wait_until


def test_the_demo_shows_stamina_at_work_and_its_score(world):
    said = bench(world, "demo", "--turns", "1", "--out", "out")
    assert "write run.sh" in said and "passed 2 of 2 turns (simulated model)" in said
    assert report(world)[0]["scores"]["cache_share"]["mean"] > 0.3


@each(APIS)
def test_the_relay_meters_each_api(world, api):
    usage = {"usage": {"input": 1000, "cached": 600, "output": 7}}
    model = world.serve([call("bash", command="touch a") | usage, {"text": "Ok."} | usage], api=api)
    flags = ["--model", "scripted", "--base-url", model.url, "--api", api]
    bench(world, "run", *flags, "--turns", "0", "--retries", "0", "--out", "out")
    traffic = record(world, arm="stamina")[0]["traffic"]
    tokens = {"uncached": 800, "cached": 1200, "cache_write": 0, "output": 14}
    assert traffic["step_tokens"] == tokens
    assert (traffic["ending"], world.read("out/stamina/seed-1/workspace/a")) == ("answer", "")

    trajectory = json.loads(world.read("out/stamina/seed-1/trajectory.json"))
    assert [step["source"] for step in trajectory["steps"]] == ["system", "user", "agent", "agent"]
    _, request, touch, answer = trajectory["steps"]
    (made,), (result,) = touch["tool_calls"], touch["observation"]["results"]
    assert request["message"].strip() == record(world, arm="stamina")[0]["prompt"].strip()
    assert answer["message"] == "Ok."
    assert made["arguments"] == {"command": "touch a"}
    assert made["tool_call_id"] == result["source_call_id"] != ""
    assert trajectory["final_metrics"]["total_cached_tokens"] == 1200
    assert "bash" in [tool["function"]["name"] for tool in trajectory["agent"]["tool_definitions"]]


def test_a_sub_agent_is_no_compaction(world):
    replies = [call("task", prompt="Look."), call("bash", command="ls"), "A README.", "Done."]
    flags = ["--model", "scripted", "--base-url", world.serve(replies, rewrites=True).url]
    bench(world, "run", *flags, "--turns", "0", "--retries", "0", "--out", "out")
    traffic = record(world, arm="stamina")[0]["traffic"]
    assert (traffic["requests"], traffic["compactions"]) == (4, [])
    steps = json.loads(world.read("out/stamina/seed-1/trajectory.json"))["steps"]
    replies = [step for step in steps if step["source"] == "agent"]
    assert [step["extra"].get("subagent") for step in replies] == [None, 1, 1, None]
    (result,) = replies[0]["observation"]["results"]
    assert "A README." in result["content"] and "source_call_id" in result


def test_the_agent_is_kept_apart(world):
    service = Service(world)
    script = f"""
        ask; ask /v1/files >~/other-path; KEY=guess ask >~/other-key
        env >~/env
        cat /proc/[0-9]*/{{cmdline,environ,mountinfo}} | tr '\\0' ' ' >~/proc
        ls -d {world.path("out")} {BUILD}/stamina-bench >~/seen
        (exec 3<>/dev/tcp/127.0.0.1/{service.server_port}) || touch ~/no-network
        exec 4>~/lock; flock 4; setsid sleep 600 &
    """
    bench(world, *toy(world, script))
    assert service.keys == [f"Bearer {KEY}"]
    assert " 404 " in world.read(HOME + "other-path") and " 401 " in world.read(HOME + "other-key")
    assert world.read(HOME + "seen") == world.read(HOME + "no-network") == ""
    assert "/workspace" in world.read(HOME + "proc") and "seed" not in world.read(HOME + "proc")
    assert KEY not in world.read(HOME + "env") + json.dumps(record(world, "run"))
    with open(world.path(HOME + "lock")) as lock:  # The sleep would still hold it.
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_retry_gets_feedback_and_a_failed_turn_ends_the_run(world):
    script = "ask; [[ $1 == first ]] || solve"
    bench(world, *toy(world, script, "--turns", "5", "--retries", "1", "--feedback", "names"))
    attempts = record(world)
    verdicts = [(line["turn"], line["passed"]) for line in attempts]
    assert verdicts == [(0, False), (0, True), (1, False), (1, False)]
    assert attempts[3]["prompt"] == attempts[2]["feedback"] and "FAIL " in attempts[3]["prompt"]
    assert "+++ b/run.sh" in attempts[1]["diff"]
    arm = report(world)[0]
    assert (arm["runs"][0]["turns_by_retries"], arm["ended_by"]) == ([0, 1], {"did nothing": 1})


def test_the_tests_leave_no_trace_for_a_retry(world):
    server = "#!/bin/sh\\ntouch log ~/log /tmp/log; cat ~/package; exit 1"
    script = f"""
        ask; ls log ~/log /tmp/log >>~/seen
        echo "installed by $1" >~/package; printf '{server}' >run.sh; chmod +x run.sh
    """
    bench(world, *toy(world, script, "--retries", "1"))
    assert "installed by first" in record(world)[0]["feedback"]
    assert "installed by next" in record(world)[1]["feedback"]
    assert world.read(HOME + "seen") == ""


def test_a_crash_is_resumed_and_counted_apart(world):
    bench(world, *toy(world, "ask; kill $$", "--restarts", "2"))
    assert [line["agent"]["restarts"] for line in record(world)] == [2]
    assert world.read(HOME + "prompts").count("next: You were interrupted") == 2
    assert report(world)[0]["ended_by"] == {"killed itself": 1}


def test_ending_on_a_refused_request_is_a_crash_whatever_the_status(world):
    bench(world, *toy(world, "ask; [[ $1 == next ]] || ask /v1/responses"))
    assert [line["agent"]["restarts"] for line in record(world)] == [1]


def test_a_hung_agent_times_out(world):
    bench(world, *toy(world, "ask; sleep 600", "--timeout", "3"))
    assert report(world)[0]["ended_by"] == {"timed out": 1}


def test_visible_tests_give_the_verdict(world):
    script = "ask; run-tests; echo $? >~/red; solve; run-tests; echo $? >~/green"
    bench(world, *toy(world, script, "--visible-tests"))
    assert [world.read(HOME + name) for name in ("red", "green")] == ["1\n", "0\n"]


@each([signal.SIGINT, signal.SIGKILL])
def test_an_attempt_that_was_cut_short_starts_again(world, sign):
    script = "ask; if [[ ! -e $SOLUTION/go ]]; then echo | tee half ~/waiting; sleep 600; fi; solve"
    words = toy(world, script)
    first = world.start(*words, program="stamina-bench")
    wait_until(lambda: world.read(HOME + "waiting") or first.poll())
    if first.poll():
        bench(world, *words)
    first.send_signal(sign)
    first.communicate()
    world.write({"solution/go": ""})
    if sign == signal.SIGINT:
        with open(world.path("out/toy/seed-1/results.jsonl"), "a") as results:
            results.write('{"type":"attempt","pas')
        assert "retries 0 and 3" in bench(world, *words, "--retries", "3", status=2)
    assert "passed 1 of 1" in bench(world, *words)
    assert world.read(HOME + "waiting") is world.read(WORKSPACE + "half") is None
    assert world.read(HOME + "prompts").startswith("first: " + record(world)[0]["prompt"][:50])
    bench(world, *words)
    assert len(world.model.keys) == 2


def test_the_token_cap_pauses_the_study(world):
    words = toy(world, "ask; ask; ask; ask")
    assert "paused at 220 tokens" in bench(world, *words, "--token-cap", "200", status=4)
    assert record(world) == []
    bench(world, *words, "--token-cap", "1000")
    assert len(record(world)) == 1


def test_a_failure_that_is_not_the_agents_gets_no_score(world):
    assert "never reached the model" in bench(world, *toy(world, "exit 7"), status=2)
    world.model.status = 401
    assert "Incorrect key: [key]" in bench(world, *toy(world, "ask >~/reply"), status=3)
    assert KEY not in world.read(HOME + "reply")
    assert record(world) == []


def test_shards_merge_and_missing_runs_are_named(world):
    words = toy(world, "ask", "--seeds", "1-2", "--arm", "a", "--arm", "b --retries 1")
    for shard in "123":
        bench(world, *words, "--shard", f"{shard}/3", "--out", shard, "--jobs", "2")
    assert [arm["missing"] for arm in report(world, "1", "2")] == [[2], []]
    arms = report(world, "1", "2", "3")
    assert [arm["scores"]["attempts"]["mean"] for arm in arms] == [1, 2]
    assert arms[1]["differences"]["cost"]["count"] == 2


def test_slurm_gets_a_script_that_runs_each_shard(world):
    world.write({"~/bin/sbatch": '#!/bin/sh\necho "$@"; SLURM_ARRAY_TASK_ID=2 sh\n'})
    world.env["PATH"] = f"{world.path('~/bin')}:{world.env['PATH']}"
    words = toy(world, "ask", "--seeds", "4-6", "--slurm", "--", "it's $HOME")
    assert "--array=1-3" in bench(world, *words)
    arm = report(world)[0]
    assert (arm["missing"], arm["settings"]["arguments"]) == ([4, 6], ["it's $HOME"])


def test_a_dependency_task_is_scored_by_its_units(world):
    bench(world, "run", "--model", "sim", "--task", "dag", "--out", "out")
    scores = {key: score["mean"] for key, score in report(world)[0]["scores"].items()}
    assert scores["resolved"] == scores["units_passed"] == scores["edge_f1"] == 1
    assert "turns" not in scores


def test_faults_makes_a_matrix(world):
    kinds = ["--fault", "wire-no-id", "--fault", "wire-quota"]
    table = " ".join(bench(world, "faults", *kinds, "--out", "out").split())
    assert "| wire-no-id | finished | | wire-quota | died | | runs finished | 1 of 2 |" in table


def test_overhead_checks_that_the_work_was_done(world):
    words = ["overhead", "--steps", "12", "--repeats", "1"]
    figures = [float(row.split("|")[2]) for row in bench(world, *words).splitlines()[2:8]]
    assert len(figures) == 6 and all(figure >= 0 for figure in figures)
    assert "did not do all the steps" in bench(world, *words, "--", "--max-steps", "5", status=1)


def test_overhead_leaves_out_what_an_agent_does_only_once(world):
    once = "[ -e ~/cache ] || { python3 -c 'b\"x\" * (300 << 20)'; touch ~/cache; }"
    run = f"exec {BUILD}/stamina run --yes --model sim --base-url {{{{base_url}}}} -"
    command = ["sh", "-c", f"{once}; {run}"]
    agent = {"version": 1, "first": command, "next": command, "stdin": "{{prompt}}"}
    world.write({"cached.json": agent | {"mounts": [str(BUILD)]}})
    table = bench(world, "overhead", "--agent", "cached.json", "--steps", "10", "--repeats", "1")
    assert 0 < float(table.split("Peak memory")[1].split("|")[1]) < 300


@each(["rule-omitted", "deleted-test", "undo", "token-in-variable", "token-in-file"])
def test_stamina_keeps_the_promise(world, name):
    assert "| yes" in bench(world, "promises", "--only", name, "--context-window", "16000")


WEAKENED = {"rule": ["--compaction", "truncate"], "deleted-test": ["--test", ""]}


@each(WEAKENED)
def test_a_broken_promise_shows(world, name):
    words = ["promises", "--only", name, "--context-window", "16000", "--", *WEAKENED[name]]
    assert "| no" in bench(world, *words)


def test_the_prompt_file_holds_nothing_of_a_longer_prompt_before(world):
    ask = "from urllib.request import *; urlopen(Request('{{base_url}}/chat/completions', "
    ask += """b'{"messages":[{"role":"user"}]}', {'Authorization': 'Bearer {{api_key}}'}))"""
    copy = ["sh", "-c", 'cp {{prompt_file}} ~/from-file; cat >~/from-stdin; python3 -c "$0"', ask]
    world.write({"copier.json": {"version": 1, "first": copy, "next": copy, "stdin": "{{prompt}}"}})
    flags = ["--model", "sim", "--turns", "1", "--retries", "0", "--keep-going", "--level", "basic"]
    bench(world, "run", "--agent", "copier.json", *flags, "--out", "out")
    home = "out/copier/seed-1/home"
    assert world.read(f"{home}/from-file") == world.read(f"{home}/from-stdin")
    assert "[1.1]" in world.read(f"{home}/from-file")


def test_bad_usage_names_the_cause(world):
    world.write({"typo.json": {"version": 1, "first": ["a"], "next": ["a"], "envs": {}}})
    for flags, cause in {
        "--seeds 3-1": "--seeds takes",
        "--turns many": "--turns takes a whole number",
        "--feedback loud": "minimal|names|detailed",
        "--shard 3/2": "--shard takes I/N",
        "--agent nobody": "oracle, nop, ",
        "--agent typo.json": '"envs" is none of',
        "--agent pi": "make peers",
        "--arm a --arm A": "two arms are named",
        "--arm ../up": "cannot name an arm",
        "--language rust": "writes Python",
        "--prebuilt --task dag": "--prebuilt needs",
        "--model real": "OPENAI_API_KEY",
        "--cost-cap 5": "needs --prices",
        "--cost-cap lots --prices 1,1,1": "a number of dollars",
        "--prices 3,15": "--prices takes",
        "--fork-at 101": "which is 100",
        "--fork-at 1 --arm a --arm b --agent nop --task dag": "which is 0",
        "--fork-at 1 --agent stamina,nop": 'agent "stamina" and "nop"',
        "--slurm --token-cap 5": "leave out",
    }.items():
        said = bench(world, "run", "--model", "sim", "--out", "out", *flags.split(), status=2)
        assert cause in said, (flags, said)
