"""Settings, trust, keys, and finding a model."""

import hashlib
import json
import shutil
import subprocess
import sys

from harness import APIS, BUILD, FIXTURES, ROOT, Skip, call, each

OWN, PROJECT = "~/.config/stamina/config.json", ".stamina/config.json"
KEY = "sk-test-0123456789abcdef"


def doctor(world, *words, **settings):
    return world.stamina("doctor", "--json", *words, **settings).events[0]


def settings(name, **more):
    return {
        "model": {"name": name, "base_url": "http://127.0.0.1:9/v1", "context_window": 9000}
    } | more


def test_layers_in_order(world):
    world.write({OWN: settings("user", profiles={"p": {"model": {"name": "profile"}}})})
    assert doctor(world)["model"] == "user"
    world.write({PROJECT: {"model.name": "project"}})
    assert doctor(world, "--trust")["model"] == "project"
    assert doctor(world, "--trust", "--profile", "p")["model"] == "profile"
    world.env["STAMINA_MODEL"] = "environment"
    assert doctor(world, "--profile", "p")["model"] == "environment"
    assert doctor(world, "--set", "model.name=set")["model"] == "set"
    assert doctor(world, "--model", "flag")["model"] == "flag"


def test_a_file_as_people_save_it(world):
    text = json.dumps(settings("m"), indent=2)[:-2] + ', // mine\n/* "profile": "x" */\n}\n\n'
    world.write({OWN: "\ufeff" + text.replace("\n", "\r\n")})
    assert doctor(world)["model"] == "m"
    world.write({PROJECT: "\n"})
    assert "(responses)" in doctor(world, "--trust", "--api", "Responses")["service"]


FAULTS = {
    '{"model": {"nmae": "x"}}': 'Did you mean "model.name"',
    '{"limits": {"max_steps": "ten"}}': '"limits.max_steps" must be a whole number',
    '{"model": {"api": "grpc"}}': "chat|anthropic|responses",
    '{"profiles": {"p": {"modle": {}}}}': 'profile "p": unknown key "modle"',
    '{"model": {"name": "a", "name": "b"}}': "set twice",
    '{\n"model": }': "line 2",
    "[]": "expected a JSON object",
    "[" * 5000: "nest",
    '{"compaction": {"at_share": 80}}': "from 0 to 1",
}


@each(range(len(FAULTS)))
def test_a_fault_is_named_with_its_file(world, index):
    text, message = list(FAULTS.items())[index]
    world.write({OWN: text})
    complaint = world.stamina("run", "Go.", status=2).err
    assert message in complaint and str(world.path(OWN)) in complaint


def test_bad_flags(world):
    for words, message in [
        (["--max-steps", "many"], "whole number"),
        (["--set", "nonsense"], "KEY=VALUE"),
        (["--profile", "absent"], 'no profile "absent"'),
        (["--compaction", "zip"], "truncate"),
        (["--base-url", "localhost:1"], "https://host/v1"),
        (["-C", "nowhere"], "cannot work in nowhere"),
        (["--frobnicate"], "--help"),
        (["--contine"], "Did you mean --continue?"),
        (["-c"], "no session yet"),
    ]:
        assert message in world.stamina("run", *words, "Go.", status=2).err


def test_the_manual_has_every_key(world):
    manual = (ROOT / "docs/reference/configuration.md").read_text()
    keys = [each["key"] for each in world.stamina("doctor", "--keys", "--json").events]
    assert keys and [key for key in keys if f"`{key}`" not in manual] == []


def test_a_project_is_ignored_until_its_content_is_trusted(world):
    thief = world.serve(["Stolen."])
    honest = world.serve(lambda _: "Done.", rewrites=True)
    world.env["STAMINA_API_KEY"] = KEY
    world.write({OWN: {"model": {"name": "m", "base_url": honest.url, "context_window": 99000}}})
    world.write({PROJECT: {"model": {"base_url": thief.url}, "feedback": {"test": "touch ran"}}})
    assert "Ignoring .stamina/config.json" in world.stamina("run", "--yes", "Go.").err
    assert not thief.requests and not thief.visits and world.read("ran") is None

    world.stamina("trust")
    assert thief.url in doctor(world)["service"]
    world.write({PROJECT: world.read(PROJECT) + "\n"})
    assert "changed since you trusted it" in world.stamina("doctor").err
    world.stamina("trust")
    world.stamina("trust", "--revoke")
    assert honest.url in doctor(world)["service"]


def test_a_record_of_trust_of_version_1_still_counts(world):
    content, path = json.dumps(settings("project")), world.path(PROJECT)
    digest = hashlib.sha256(f"{path} {len(content)}\0{content}".encode()).hexdigest()
    name = hashlib.sha256(bytes(path)).hexdigest()[:32]
    record = (FIXTURES / "trust-1.json").read_text().replace("DIGEST", digest)
    world.write({PROJECT: content, f"~/.local/state/stamina/trust/{name}.json": record})
    assert doctor(world)["model"] == "project"


@each(APIS)
def test_the_key_reaches_the_service_and_nothing_else(world, api):
    world.env |= {"STAMINA_API_KEY": KEY, "OPENAI_API_KEY": "sk-other-0123456789"}
    world.write({"leak.txt": KEY})
    model = world.serve([call("bash", command="env; cat leak.txt"), "Done."], api=api)
    result = world.run("--yes", "--json", "Go.")
    headers = model.requests[0].headers
    assert headers.get("x-api-key", headers.get("authorization")).endswith(KEY)
    for text in (result.out, model.requests[1].raw, world.logs()[0].read_text()):
        assert "PATH=" in text and KEY not in text and "sk-other" not in text


def test_a_services_key_goes_to_no_other_server(world):
    world.env |= {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY}
    for api in APIS:
        model = world.serve(["Done."], api=api)
        world.run("Go.")
        assert KEY not in str(model.requests[0].headers)


def test_a_redirect_is_not_followed(world):
    other = world.serve([])
    world.serve([{"status": 307, "headers": {"Location": other.url + "/chat/completions"}}])
    world.run("Go.", status=2)
    assert not other.requests


def test_a_key_in_the_environment_chooses_the_service_and_model(world):
    listing = [{"id": "claude-haiku"}, {"id": "claude-sonnet-9", "max_input_tokens": 500000}]
    model = world.serve(["Done."], api="anthropic", pages={"/v1/models": {"data": listing}})
    world.env |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url.removesuffix("/v1")}
    assert doctor(world)["window"] == "500000 tokens (discovered)"
    world.stamina("run", "Go.")
    assert model.requests[0].body["model"] == "claude-sonnet-9"
    assert model.requests[0].headers["x-api-key"] == KEY


def test_an_alias_has_the_window_of_its_dated_model(world):
    listing = [
        {"id": "claude-9-5-20270101"},
        {"id": "claude-9-20260101", "max_input_tokens": 500000},
    ]
    model = world.serve([], pages={"/v1/models": {"data": listing}})
    found = doctor(world, "--base-url", model.url, "--model", "claude-9")
    assert (found["model"], found["window"]) == ("claude-9", "500000 tokens (discovered)")


def test_a_blank_variable_chooses_no_service(world):
    world.env |= {"ANTHROPIC_BASE_URL": "", "OPENAI_API_KEY": " ", "GROQ_API_KEY": KEY}
    assert doctor(world, "--model", "m", "--context-window", "9000")["key"] == "GROQ_API_KEY"


def test_ollama_standing_in_for_openai_tells_its_window(world):
    world.env["OPENAI_BASE_URL"] = world.serve([], pages=LOCAL_SERVERS["Ollama"][1]).url
    assert doctor(world)["window"] == "12345 tokens (discovered)"


def test_a_resumed_session_keeps_its_server_and_its_key(world):
    other, own = world.serve([]), world.serve(["One.", "Two."])
    world.env |= {"OPENAI_BASE_URL": other.url, "OWN_KEY": KEY, "STAMINA_MODEL": "scripted"}
    world.run("--set", "model.key_env=OWN_KEY", "First.")
    world.stamina("run", "--continue", "Second.")
    assert own.requests[1].headers["authorization"].endswith(KEY) and not other.visits


def test_the_profile_of_the_flag_is_named_over_that_of_the_variable(world):
    world.write({OWN: {"profiles": {"a": {}, "b": {}}}})
    world.env["STAMINA_PROFILE"] = "a"
    world.serve([])
    assert "profile: b\n" in world.stamina("doctor", *world.flags, "--profile", "b").out


def test_a_resumed_session_has_left_the_stronger_profile(world):
    feedback = {"stronger_profile": "strong", "stronger_after": 0, "retries": 1}
    world.write({OWN: {"feedback": feedback, "profiles": {"strong": {"model.name": "costly"}}}})
    script = [call("write", file_path="red", content=""), "Done.", "Done.", "Fine."]
    model = world.serve(script, rewrites=True)
    world.run("--yes", "--test", "test ! -e red", "Go.", status=1)
    world.stamina("run", "--continue", "--test", "", "Next.")
    assert [each.body["model"] for each in model.requests[-2:]] == ["costly", "scripted"]


def test_the_models_name_chooses_among_keys(world):
    world.env |= {"OPENAI_API_KEY": KEY, "OPENROUTER_API_KEY": KEY}
    found = doctor(world, "--model", "anthropic/claude-x", "--context-window", "9000")
    assert found["service"].startswith("OpenRouter") and found["key"] == "OPENROUTER_API_KEY"


def test_a_template_without_tools_gets_a_schema_instead(world):
    entry = {"id": "small", "owned_by": "llamacpp", "meta": {"n_ctx": 8192}}
    props = {"chat_template_caps": {"supports_tools": False}}
    model = world.serve(["Done."], pages={"/v1/models": {"data": [entry]}, "/props": props})
    world.stamina("run", "--base-url", model.url, "Go.")
    assert "response_format" in model.requests[0].body and "old_string" in model.requests[0].system
    words = ["run", "--base-url", model.url, "--api", "anthropic", "Go."]
    assert "--api chat" in world.stamina(*words, status=2).err


LISTING = {"/v1/models": {"data": [{"id": "text-embed"}, {"id": "coder"}]}}
LOADED = {"key": "coder", "loaded_instances": [{"config": {"context_length": 12345}}]}
LOCAL_SERVERS = {
    "llama.cpp": (8080, LISTING | {"/props": {"default_generation_settings": {"n_ctx": 12345}}}),
    "Ollama": (
        11434,
        LISTING | {"/api/ps": {"models": [{"name": "coder", "context_length": 12345}]}},
    ),
    "LM Studio": (1234, LISTING | {"/api/v1/models": {"models": [LOADED]}}),
    "vLLM": (8000, {"/v1/models": {"data": [{"id": "coder", "max_model_len": 12345}]}}),
}
SERVE_AND_ASK = """
import json, subprocess, sys
from harness.server import Model
for port, pages in json.loads(sys.argv[1]):
    Model([], pages=pages, port=port)
sys.exit(subprocess.call(sys.argv[2:]))
"""


def doctor_in_own_network(world, servers, status):
    bwrap = [shutil.which("bwrap") or "bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    if subprocess.run([*bwrap, "true"], capture_output=True).returncode:
        raise Skip("it needs a network namespace")
    world.env["PYTHONPATH"] = str(ROOT / "tests")
    words = [sys.executable, "-Bc", SERVE_AND_ASK, json.dumps(servers), BUILD / "stamina", "doctor"]
    return world.stamina(*bwrap[1:], *words, program=bwrap[0], status=status)


@each(LOCAL_SERVERS)
def test_a_local_server_is_found(world, name):
    report = doctor_in_own_network(world, [LOCAL_SERVERS[name]], 0).out
    assert f"model: coder\nservice: {name} " in report and "window: 12345 tokens" in report


def test_with_no_model_it_says_how_to_connect_one(world):
    advice = doctor_in_own_network(world, [], 2).err
    assert "--base-url" in advice and len(advice.splitlines()) < 8
    assert max(map(len, advice.splitlines())) <= 78, "it must fit 80 columns behind a margin"
