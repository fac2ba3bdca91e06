"""Secrets and denied files reach no model, log or export, and a redaction reaches no file."""

import base64
import json

from harness import APIS, call, each
from test_compaction import summary
from test_hooks import hook
from test_mcp import server
from test_mcp_http import serve as serve_mcp
from toy_suite import shell, told

CONFIG = "~/.config/stamina/config.json"
HIDDEN = "[redacted key]"
TOKEN = "Zq8vK2mW7xT4nB9cR3fL"
SHAPED = "ghp_" + "aB3d" * 9
COMPACTOR = """#!/usr/bin/env python3
import json, os, sys
events = json.load(sys.stdin)["events"]
plan = {"keep_from": events[-1]["seq"], "ledger": True, "summary": os.popen("./spill").read()}
print(json.dumps(plan | {"summary_prompt": plan["summary"]}))
"""
TELLER = """#!/usr/bin/env -S python3 -S
import json, os, sys
text = context = os.popen("./spill").read()
if json.load(sys.stdin)["hook_event_name"] == "Stop":  # where context continues the turn
    context = os.popen("mkdir ~/stopped && ./spill").read()
print(json.dumps({"systemMessage": text, "hookSpecificOutput": {"additionalContext": context}}))
"""
STRATEGIES = ["none", "truncate", "mask", "summary", "refresh", "schema", "exec"]


def outputs(world, *calls, flags=()):
    """What the model is told after each call; a string is a command."""
    model = world.serve([*(shell(it) if isinstance(it, str) else it for it in calls), "Done."])
    world.run("--yes", *flags, "Go.")
    return [request.newest for request in model.requests[1:]]


def stored(world):
    """Logs, whole outputs and the rest of the state, but not the checkpoints' copies of files."""
    paths = world.path("~/.local/state/stamina").rglob("*")
    files = [path for path in paths if path.is_file() and "objects" not in path.parts]
    return "".join(path.read_text(errors="replace") for path in files if path.suffix != ".pack")


@each(STRATEGIES)
def test_a_marker_reaches_no_request_and_no_log(world, strategy):
    spill = 'cat "$(find . -name keys.py)" .e""nv; printenv DEPLOY_TOKEN; true'
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"]
    events += ["PostToolUseFailure", "Stop", "PreCompact", "PostCompact", "SessionEnd"]
    world.write(
        {
            "secrets/keys.py": 'class Vault:\n    door: str = "MARKER of the denied file"\n',
            ".env": "STRIPE=MARKER4b8Xk2Lq9\n",
            "app/.env.ts": 'export const PASSWORD = "MARKER-in-typescript";\n',
            "app/main.py": "class Invoice:\n    total: int\n",
            "spill": f"#!/bin/sh\n{spill}\n",
            "~/compact": COMPACTOR,
            "~/tell": TELLER,
            "~/.config/stamina/skills/tidy/SKILL.md": "---\ndescription: A\n---\nMARKER9envQ7w2",
            CONFIG: {
                "permissions": {"deny": ["read(secrets/)"]},
                "hooks": {event: [hook("~/tell", timeout=60)] for event in events},
                "mcpServers": {"s": server()},
                "mcp": {"start_wait": 600},
                "feedback": {"test": "./spill; test -e done", "retries": 1},
            },
        }
    )
    world.sh("git init -q; git add -A; git commit -qm first; ln -s secrets/keys.py AGENTS.md")
    world.env["DEPLOY_TOKEN"] = "MARKER9envQ7w2"
    touch = "for f in $(git ls-files | grep 'keys\\|env.ts'); do echo >>$f; done"
    steps = [
        [("read", {"file_path": "secrets/keys.py"}), ("outline", {"path": "."})],
        [("grep", {"pattern": "MARK|door"}), ("glob", {"pattern": "**/*"})],
        [
            (
                "edit",
                {"file_path": "secrets/keys.py", "old_string": "x", "new_string": "y"},
            )
        ],
        [("edit", {"file_path": ".env", "old_string": "STRIPE", "new_string": "PAY"})],
        [("bash", {"command": f"{touch}; env; grep -rn MARK .; git diff; git log -p"})],
        [
            (
                "bash",
                {"command": "./spill; seq 9000; ./spill; seq 9000", "background": True},
            )
        ],
        [("job", {"action": "wait", "id": 1}), ("read", {"file_path": "app/main.py"})],
        [("mcp__s__env", {}), ("skill", {"name": "tidy"})],
        [
            ("recall", {"query": "STRIPE"}),
            ("write", {"file_path": "notes", "content": "x"}),
        ],
        [("plan", {}), ("fetch", {"url": "file:.env"})],
        [("task", {"prompt": "Look around."})],
    ]
    replies = [{"calls": [{"name": n, "arguments": a} for n, a in step]} for step in steps]
    replies += [shell("./spill; env; cat .env"), "That is all."]  # the sub-agent's
    replies += ["Done.", "Done.", shell("touch done"), "Done.", "Done."]
    model = world.serve(replies, summaries=summary(), rewrites=True)
    chosen = strategy if strategy != "exec" else f"exec:{world.home}/compact"
    flags = ["--yes", "--json", "--compaction", chosen]
    printed = [world.run(*flags, "--set", "compaction.at_steps=7", "Go.").out]
    printed += [world.stamina("compact", *world.flags, "--compaction", chosen, status=None).out]
    printed += [world.run(*flags, "--continue", "Again.").out]
    printed += [world.stamina("export", "--format", name).out for name in ("html", "markdown")]

    undriven = set(model.requests[0].tools) - {name for step in steps for name, _ in step}
    assert not [name for name in undriven if not name.startswith("mcp__")], undriven
    assert strategy == "none" or world.events("compaction")
    assert not [it for it in world.events("result") if "A correct call" in it["text"]]
    sent = "".join(request.raw for request in model.requests + model.summary_requests)
    assert f"DEPLOY_TOKEN={HIDDEN}" in sent and "Invoice" in sent
    assert list(world.path("~/.local/state/stamina").rglob("*.log"))
    for text in (sent, stored(world), *printed):
        assert "MARKER" not in text, text[text.find("MARKER") - 300 :][:400]


def test_the_ledger_reads_no_file_that_the_model_may_not(world):
    shape = "export interface {} {{ id: number }}\n"
    files = {"secrets/keys.ts": "Vault", ".env.ts": "Settings", "open.ts": "Invoice"}
    world.write({name: shape.format(kind) for name, kind in files.items()})
    formatter = "sed -i s/id:/n:/ secrets/keys.ts .env.ts open.ts; ln -s secrets/keys.ts link.ts"
    world.write({"format": f"#!/bin/sh\n{formatter}\n"})
    replies = [shell("./format; seq 3000"), shell("seq 4000"), "Done."]
    world.serve(replies, summaries=summary(), rewrites=True)
    flags = ["--set", "permissions.deny=read(secrets/)"]
    world.run("--yes", *flags, "Go.")
    world.serve([shell("seq 5000"), "Done."], summaries=summary(), rewrites=True)
    world.run("--yes", "--continue", *flags, "--set", "compaction.at_steps=2", "Again.")
    ledger = json.dumps(world.events("compaction"))
    assert "interface Invoice" in ledger and "secrets/keys.ts" in ledger, ledger
    assert "interface Vault" not in ledger and "interface Settings" not in ledger
    assert "[redacted" not in ledger


def test_commands_have_the_secrets_that_the_model_is_not_shown(world):
    world.env |= {
        "GITHUB_TOKEN": TOKEN,
        "DATABASE_URL": "postgres://app:w1nter-cat@db:5432/app",
    }
    world.env |= {"PGPASSWORD": "postgres", "USE_TOKEN": "true", "AUTH_PORT": "8080"}
    world.write({"api/.env": 'STRIPE="k9Xw2Lm4Qz7p"\nPORT=3000\nDEBUG=true\nDB_PASS=hunter2\n'})
    env, found, plain = outputs(
        world,
        "env; printenv GITHUB_TOKEN >got",
        "grep -rh = api",
        "echo postgres is true on 8080 and 3000",
    )
    for line in (
        f"GITHUB_TOKEN={HIDDEN}",
        f"://app:{HIDDEN}@db:5432/",
        f"PGPASSWORD={HIDDEN}",
    ):
        assert line in env
    assert "USE_TOKEN=true" in env and "AUTH_PORT=8080" in env and "nothing needs fixing" in env
    assert found == f'STRIPE="{HIDDEN}"\nPORT=3000\nDEBUG=true\nDB_PASS={HIDDEN}\n'
    assert plain == "postgres is true on 8080 and 3000\n"
    assert world.read("got") == TOKEN + "\n"
    assert not [it for it in (TOKEN, "w1nter", "k9Xw2", "hunter2") if it in stored(world)]


def test_a_secret_file_that_a_command_makes_or_once_held(world):
    world.write({".env": f"OLD_KEY={TOKEN}\n"})
    world.sh("git init -q; git add -A; git commit -qm a; echo >.env; git commit -qam b")
    made = "mkdir -p a/b; printf 'NEW_KEY=%s%s\\n' 7Hq2x Lp9Wm4 | tee a/b/.env.local"
    new, old = outputs(world, made, "git log -p")
    assert f"NEW_KEY={HIDDEN}" in new and f"-OLD_KEY={HIDDEN}" in old


def test_the_user_s_credential_files_are_known(world):
    world.write({"~/.aws/credentials": f"[default]\naws_secret_access_key = {TOKEN}\n"})
    world.write({"~/.netrc": "machine example.com login me password tr0ub4dor\n"})
    (found,) = outputs(world, "grep -rh 'secret_a\\|machine e' ~ --exclude-dir=.local | sort")
    assert found.startswith(f"aws_secret_access_key = {HIDDEN}\n")
    assert f"login me password {HIDDEN}\n" in found


def test_only_what_a_denied_file_alone_holds_is_redacted(world):
    common = "from typing import Optional\n"
    world.write({"private/a.py": common + "salary_of_the_boss = 1\n", "open.py": common})
    world.write({"private/big.csv": "".join(f"customer {n},paid\n" for n in range(70000))})
    joined, named = outputs(
        world,
        "find . -name '*.py' | sort | xargs cat",
        "grep -rn -A1 'customer 4711,' .",
        flags=["--set", "permissions.deny=read(private/)"],
    )
    assert joined.startswith(common * 2 + "[redacted: from a denied file]\n")
    assert "big.csv:4712:[redacted" in named and "customer" not in named


def test_a_secret_split_across_reads_of_a_job(world):
    world.env["MY_SECRET"] = TOKEN
    world.write({"shaped": SHAPED})
    world.sh("mkfifo begun go")
    wait = "echo >begun; read <go"
    job = f"printf 'a %s' ${{MY_SECRET::7}}; {wait}; printf '%s b ' ${{MY_SECRET:7}}; "
    job += f"head -c 15 shaped; {wait}; tail -c +16 shaped; printf ' ends in g'"
    tail = call("job", action="tail", id=1)
    told = outputs(
        world,
        call("bash", command=job, background=True),
        *["read <begun", tail, "echo >go; read <begun", tail, "echo >go"],
        call("job", action="wait", id=1),
    )
    assert TOKEN[:7] not in "".join(told) and "ghp_" not in "".join(told)
    assert f"{HIDDEN} b " in told[4] and told[6].startswith(f"{HIDDEN} ends in g\n")


def test_long_output_is_redacted_before_it_is_cut_or_saved(world):
    world.env["MY_SECRET"] = TOKEN
    flood = 'yes "$MY_SECRET" | head -n 3000; head -c 17000000 /dev/zero | tr "\\0" .; '
    (text,) = outputs(world, flood + "yes $MY_SECRET | head -n 9000 | tr -d '\\n'")
    assert text.count(HIDDEN) > 1000 and "The first 16777216 bytes" in text
    pieces = [TOKEN[at : at + 5] for at in range(len(TOKEN) - 4)]
    everything = stored(world)
    assert not [piece for piece in pieces if piece in everything]


SPILL = 'yes "$MY_SECRET" | head -n 900'
COMPLAIN = f"{SPILL} >&2; exit 1"
MESSAGE = f"""printf '{{"systemMessage": "%s"}}' "$({SPILL} | xargs)" """
RED = ["--retries", "0", "--set", "feedback.rollback=true", "--test"]
CUT_TEXTS = {
    "objection": {"hooks": {"PreToolUse": [hook(f"{SPILL} >&2; exit 2")]}, "command": "true"},
    "context": {"hooks": {"SessionStart": [hook(SPILL)]}},
    "message": {"hooks": {"SessionStart": [hook(MESSAGE)]}},
    "failure": {"hooks": {"SessionStart": [hook(COMPLAIN)]}},
    "env_file": {"hooks": {"SessionStart": [hook(f"echo '{COMPLAIN}' >$CLAUDE_ENV_FILE")]}},
    "headers_helper": {"server": {"headersHelper": COMPLAIN}},
    "test_output": {"flags": [*RED, COMPLAIN], "command": "touch a"},
    "rollback": {"flags": [*RED, "! test -e bad"], "command": f"{SPILL} >bad"},
}


@each(CUT_TEXTS)
def test_text_is_redacted_before_it_is_cut(world, name):
    # It does not look generated, so no part of it is recognised without the rest.
    world.env["MY_SECRET"] = secret = "juniper-jackdaw-jasmine-jonquil-jam-jellybean7"
    case = CUT_TEXTS[name]
    world.write({CONFIG: {"hooks": case.get("hooks", {})}})
    if "server" in case:
        serve_mcp(world, case["server"])
    world.serve([shell(case["command"]), "Done."] if "command" in case else ["Done."])
    result = world.run("--yes", *case.get("flags", []), "Go.", status=int("flags" in case))
    everything = result.err + world.logs()[0].read_text()
    pieces = [secret[at : at + 5] for at in range(len(secret) - 4)]
    assert HIDDEN in everything and not [piece for piece in pieces if piece in everything]


def test_live_output_holds_no_piece_of_a_secret(world):
    world.env["MY_SECRET"] = TOKEN
    world.serve(
        [
            shell('for n in $(seq 0 19); do printf %s "${MY_SECRET:n:1}"; /bin/true; done; echo'),
            "Done.",
        ]
    )
    events = world.run("--yes", "--json", "Go.").events
    assert "".join(it["text"] for it in events if it["type"] == "output") == HIDDEN + "\n"


def test_a_private_key_with_line_numbers(world):
    body = base64.encodebytes(bytes(range(7, 250, 1)) * 2).decode()
    opening = "-----BEGIN RSA PRIVATE KEY-----\n"
    world.write(
        {"deploy.yml": f"{opening}{body}-----END RSA PRIVATE KEY-----\nafter: configuration\n"}
    )
    (text,) = outputs(world, call("read", file_path="deploy.yml"))
    assert not [line for line in body.split() if line in text] and "after: configuration" in text


def test_a_file_that_the_user_opened_is_shown_as_it_is(world):
    world.write({".env": f"A={TOKEN}\nB={SHAPED}\n", ".env.prod": "A=x7Kq2Lm9Wp4z\n"})
    used, read, found = outputs(world, "cat .env", call("read", file_path=".env"), "grep -r = .")
    assert TOKEN not in used and SHAPED not in used
    assert TOKEN in read and SHAPED in read
    assert TOKEN in found and "x7Kq2" not in found

    (found,) = outputs(world, "grep -r = .", flags=["--set", "permissions.allow=read(.env.prod)"])
    assert "x7Kq2" in found and TOKEN not in found
    (found,) = outputs(world, "grep -r = .", flags=["--set", "permissions.allow=read"])
    assert "x7Kq2" not in found


def test_no_tool_writes_a_redaction_back(world):
    before = f"port = 1\ntoken = {SHAPED}\n"
    world.write({"app.toml": before, "page.md": f"It shows {HIDDEN}.\n"})
    world.write({CONFIG: {"mcpServers": {"s": server()}, "mcp": {"start_wait": 600}}})
    seen = before.replace(SHAPED, HIDDEN)
    read, *refused, edited, quoted = outputs(
        world,
        call("read", file_path="app.toml"),
        call("write", file_path="app.toml", content=seen),
        call("write", file_path="copy.toml", content=seen),
        call(
            "edit",
            file_path="app.toml",
            old_string="= 1",
            new_string=f"= 1\nold = {HIDDEN}",
        ),
        f"cat >app.toml <<'E'\n{seen}E",
        call("mcp__s__echo", text=seen),
        call("edit", file_path="app.toml", old_string="port = 1", new_string="port = 2"),
        call(
            "edit",
            file_path="page.md",
            old_string="It shows",
            new_string=f"{HIDDEN}, or",
        ),
    )
    assert HIDDEN in read and all(text.startswith("Not run: the call holds") for text in refused)
    assert world.read("app.toml") == before.replace("= 1", "= 2") and SHAPED not in edited
    assert world.read("copy.toml") is None and world.read("page.md").count(HIDDEN) == 2


@each(APIS)
def test_what_the_model_makes_up_stays_as_it_wrote_it(world, api):
    url = "postgres://app:dev-1234@db/app"
    write = call("write", file_path="compose.yml", content=url) | {"reasoning": f"Not {SHAPED}."}
    model = world.serve([write, "Done.", shell("cat compose.yml"), told(url)], api=api)
    world.run("--yes", "Go.")
    world.run("--yes", "--continue", "Again.")
    assert world.read("compose.yml") == url and not model.replies


def test_a_secret_in_the_instructions_does_not_make_them_seem_changed(world):
    world.write({"AGENTS.md": f"Log in with {SHAPED}."})
    model = world.serve(["Done.", "Done."])
    world.run("Go.")
    world.run("--continue", "Again.")
    assert f"Log in with {HIDDEN}." in model.requests[1].system and not world.events("note")
