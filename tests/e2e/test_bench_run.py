"""`stamina-bench run`, with small shell scripts for agents and a mock for a real model's service."""

import fcntl
import http.server
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

BENCH = str(Path(os.environ["STAMINA_BUILD"]) / "stamina-bench")
KEY = "sk-the-real-key"

# Every script can `ask` the model, which prints the reply, and `solve` turn 0.
PRELUDE = r"""#!/bin/bash
ask() {
    local body='{"model":"m","messages":[{"role":"user","content":"Hello"}]}'
    exec 3<>"/dev/tcp/127.0.0.1/${ORIGIN##*:}"
    printf 'POST %s HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s' \
        "${1:-/v1/chat/completions}" "$KEY" ${#body} "$body" >&3
    cat <&3
}
solve() { cp -r "$SOLUTION"/. .; }
echo "$1: $(cat)" >>~/prompts
"""


class Service(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.append(self.headers["Authorization"])
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        reply = {"choices": [{"message": {"content": "Hi"}}], "usage": usage}
        if self.server.status != 200:
            reply = {"error": {"message": f"Incorrect key: {KEY}"}}
        body = json.dumps(reply).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Run(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.root), "MODEL_KEY": KEY}
        self.service = http.server.HTTPServer(("127.0.0.1", 0), Service)
        self.service.keys, self.service.status = [], 200
        threading.Thread(target=self.service.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.service.server_close)
        self.addCleanup(self.service.shutdown)
        self.home = self.root / "out/toy/seed-1/home"

    def bench(self, *words, status=0):
        done = subprocess.run(
            [BENCH, *words], cwd=self.root, env=self.env, capture_output=True, text=True, timeout=120
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def toy(self, script, *flags):
        """The words that run `script` as an agent on the mock service."""
        solution = self.root / "solution"
        if "solve" in script and not solution.exists():
            self.bench("solve", "--seed", "1", "--turn", "0", "--out", str(solution))
        agent = {
            "version": 1,
            "first": ["bash", "{{home}}/toy", "first"],
            "next": ["bash", "{{home}}/toy", "next"],
            "stdin": "{{prompt}}",
            "env": {"ORIGIN": "{{origin}}", "KEY": "{{api_key}}", "SOLUTION": str(solution)},
            "files": {"toy": PRELUDE + script},
            "mounts": [str(solution)],
        }
        (self.root / "toy.json").write_text(json.dumps(agent))
        url = f"http://127.0.0.1:{self.service.server_port}/v1"
        model = ["--model", "m", "--base-url", url, "--key-env", "MODEL_KEY"]
        rules = ["--turns", "0", "--retries", "0"]
        return ["run", "--agent", "toy.json", *model, *rules, "--out", "out", *flags]

    def record(self, kind="attempt"):
        lines = (self.home.parent / "results.jsonl").read_text().splitlines()
        return [line for line in map(json.loads, lines) if line["type"] == kind]

    def report(self, *folders):
        self.bench("report", *(folders or ["out"]), "--out", "report")
        return json.loads((self.root / "report/report.json").read_text())["arms"]

    def test_stamina_passes_on_the_simulated_model(self):
        said = self.bench("run", "--model", "sim", "--turns", "1", "--watch", "--out", "out")
        self.assertIn("passed 2 of 2 turns (simulated model)", said)
        self.assertRegex(said, r"write .*run\.sh")
        scores = self.report()[0]["scores"]
        self.assertEqual(scores["turns"]["mean"], 2)
        self.assertGreater(scores["cache_share"]["mean"], 0.3)

    def test_the_agent_is_kept_apart(self):
        script = f"""
            ask; ask /v1/files >~/other-path; KEY=guess ask >~/other-key
            env >~/env
            ls -d {self.root}/out {BENCH} >~/seen
            (exec 3<>/dev/tcp/127.0.0.1/{self.service.server_port}) || touch ~/no-network
            exec 4>~/lock; flock 4; setsid sleep 600 &
        """
        self.bench(*self.toy(script))
        self.assertEqual(self.service.keys, [f"Bearer {KEY}"])
        self.assertIn(" 404 ", (self.home / "other-path").read_text())
        self.assertIn(" 401 ", (self.home / "other-key").read_text())
        self.assertEqual((self.home / "seen").read_text(), "")
        self.assertTrue((self.home / "no-network").exists())
        self.assertNotIn(KEY, (self.home / "env").read_text() + json.dumps(self.record("run")))
        with open(self.home / "lock") as lock:  # The sleep would still hold it.
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_a_retry_gets_feedback_and_a_failed_turn_ends_the_run(self):
        script = "ask; [[ $1 == first ]] || solve"
        self.bench(*self.toy(script, "--turns", "5", "--retries", "1", "--feedback", "names"))
        attempts = self.record()
        self.assertEqual(
            [(line["turn"], line["passed"]) for line in attempts],
            [(0, False), (0, True), (1, False), (1, False)],
        )
        self.assertEqual(attempts[3]["prompt"], attempts[2]["feedback"])
        self.assertIn("FAIL ", attempts[3]["prompt"])
        self.assertIn("+++ b/run.sh", attempts[1]["diff"])
        arm = self.report()[0]
        self.assertEqual(arm["runs"][0]["turns_by_retries"], [0, 1])
        self.assertEqual(arm["ended_by"], {"stopped early": 1})

    def test_a_crash_is_resumed_and_counted_apart(self):
        self.bench(*self.toy("ask; kill $$", "--restarts", "2"))
        self.assertEqual([line["agent"]["restarts"] for line in self.record()], [2])
        self.assertEqual((self.home / "prompts").read_text().count("next: You were interrupted"), 2)
        self.assertEqual(self.report()[0]["ended_by"], {"killed itself": 1})

    def test_a_hung_agent_times_out(self):
        self.bench(*self.toy("ask; sleep 600", "--timeout", "2"))
        self.assertEqual(self.report()[0]["ended_by"], {"timed out": 1})

    def test_visible_tests_give_the_verdict(self):
        script = "ask; run-tests; echo $? >~/red; solve; run-tests; echo $? >~/green"
        self.bench(*self.toy(script, "--visible-tests"))
        statuses = [(self.home / name).read_text() for name in ("red", "green")]
        self.assertEqual(statuses, ["1\n", "0\n"])

    def test_an_interrupted_run_picks_up_where_it_stopped(self):
        script = "ask; if [[ $1 == first ]]; then echo >~/waiting; sleep 600; fi; solve"
        words = self.toy(script)
        with subprocess.Popen(
            [BENCH, *words], cwd=self.root, env=self.env, stderr=subprocess.DEVNULL
        ) as first:
            while not (self.home / "waiting").exists() and first.poll() is None:
                threading.Event().wait(0.01)
            first.send_signal(signal.SIGINT)
        self.assertEqual(first.returncode, 130)
        with open(self.home.parent / "results.jsonl", "a") as results:
            results.write('{"type":"attempt","pas')
        self.assertIn("retries 0 and 3", self.bench(*words, "--retries", "3", status=2))
        self.assertIn("passed 1 of 1", self.bench(*words))
        self.assertEqual(self.report()[0]["scores"]["uncached_tokens"]["mean"], 200)
        self.bench(*words)
        self.assertEqual(len(self.service.keys), 2)

    def test_the_token_cap_pauses_the_study(self):
        words = self.toy("ask; ask; ask; ask")
        self.assertIn("paused at 220 tokens", self.bench(*words, "--token-cap", "200", status=4))
        self.assertEqual(self.record(), [])
        self.bench(*words, "--token-cap", "1000")
        self.assertEqual(len(self.record()), 1)

    def test_a_failure_that_is_not_the_agents_gets_no_score(self):
        self.assertIn("never reached the model", self.bench(*self.toy("exit 7"), status=2))
        self.service.status = 401
        said = self.bench(*self.toy("ask >~/reply"), status=3)
        self.assertIn("Incorrect key: [key]", said)
        self.assertNotIn(KEY, (self.home / "reply").read_text())
        self.assertEqual(self.record(), [])

    def test_shards_merge_and_missing_runs_are_named(self):
        words = self.toy("ask", "--seeds", "1-2", "--arm", "a", "--arm", "b --retries 1")
        for shard in "123":
            self.bench(*words, "--shard", f"{shard}/3", "--out", shard, "--jobs", "2")
        self.assertEqual([arm["missing"] for arm in self.report("1", "2")], [[2], []])
        arms = self.report("1", "2", "3")
        self.assertEqual([arm["scores"]["attempts"]["mean"] for arm in arms], [1, 2])
        self.assertEqual(arms[1]["differences"]["cost"]["count"], 2)

    def test_slurm_gets_a_script_that_runs_each_shard(self):
        sbatch = self.root / "sbatch"
        sbatch.write_text('#!/bin/sh\necho "$@"; SLURM_ARRAY_TASK_ID=2 sh\n')
        sbatch.chmod(0o755)
        self.env["PATH"] = f"{self.root}:/usr/bin:/bin"
        words = self.toy("ask", "--seeds", "4-6", "--slurm", "--", "it's $HOME")
        self.assertIn("--array=1-3", self.bench(*words))
        arm = self.report()[0]
        self.assertEqual((arm["missing"], arm["settings"]["arguments"]), ([4, 6], ["it's $HOME"]))

    def test_bad_usage_names_the_cause(self):
        (self.root / "typo.json").write_text('{"version":1,"first":["a"],"next":["a"],"envs":{}}')
        cases = {
            "--seeds 3-1": "--seeds takes",
            "--turns many": "--turns takes a whole number",
            "--feedback loud": "minimal|names|detailed",
            "--shard 3/2": "--shard takes I/N",
            "--agent nobody": "stamina, or the path",
            "--agent typo.json": '"envs" is none of',
            "--agent pi": "make peers",
            "--arm a --arm A": "two arms are named",
            "--arm ../up": "cannot name an arm",
            "--language rust": "writes Python",
            "--model real": "OPENAI_API_KEY",
            "--slurm --token-cap 5": "leave out",
        }
        for flags, cause in cases.items():
            with self.subTest(flags):
                words = ["run", "--model", "sim", "--out", "out", *flags.split()]
                self.assertIn(cause, self.bench(*words, status=2))
