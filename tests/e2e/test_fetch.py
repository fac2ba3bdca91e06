"""`fetch`, against sites on loopback. Link-local addresses are in unit/tools/test_fetch.c."""

import gzip
import re
import threading
from base64 import b64encode, urlsafe_b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from harness import FIXTURES, call
from harness.pictures import png
from test_permissions import Terminal


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        site = self.server
        site.visits.append(self.path)
        site.headers += str(self.headers)
        page = site.pages.get(self.path, (404, {}, "<html><p>No such page"))
        if page is None:
            return self.rfile.read(1)
        status, headers, body = page if isinstance(page, tuple) else (200, {}, page)
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode() if isinstance(body, str) else body)


class Site(ThreadingHTTPServer):
    """A page is HTML, or (status, headers, body), or None for no answer."""

    def __init__(self, world, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.visits, self.headers, self.faults = pages, [], "", []
        self.name = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.name}"
        world.models.append(self)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


def typed(kind, body, **headers):
    return 200, {"Content-Type": kind, **headers}, body


def redirect(location):
    return 302, {"Location": location}, ""


def fetch(world, urls, *flags, prompt="Go.", before=(), **settings):
    """The text of each URL's result."""
    calls = [{"name": "fetch", "arguments": {"url": url}} for url in urls]
    world.serve([*before, {"calls": calls}, "Done."])
    world.run(*flags, prompt, status=None, **settings)
    return [event["text"] for event in world.events("result")[-len(urls) :]]


def test_a_page_as_markdown(world):
    site = Site(world, {"/docs/page": (FIXTURES / "fetch/page.html").read_text()})
    (text,) = fetch(world, [f"{site.url}/docs/page"], "--yes")
    assert (
        text.replace(site.url, "SITE") + "\n"
        == (FIXTURES / "fetch/page.md").read_text()
    )


def test_other_content_and_failures(world):
    zipped = {"Content-Encoding": "gzip"}
    pages = {
        "/json": (typed("application/json", '{"a": "<b>"}'), '{"a": "<b>"}'),
        "/caf%C3%A9%20x": (
            typed("text/plain; charset=ISO-8859-1", b"\x93caf\xe9\x94"),
            "“café”",
        ),
        "/sjis": ("<meta charset=Shift_JIS><p>日本語".encode("cp932"), "日本語"),
        "/stray": (b"<meta charset=gbk><p>\xff" + "中文".encode("gbk"), "\ufffd中文"),
        "/formfeed": ("<pre>First\fpart</pre>" + "<p>Other words." * 3000, "First"),
        "/list": ("<ul><li><p>a</p></li><li><p>b</p></li></ul>", "- a\n- b"),
        "/utf16": ("<p>wide".encode("utf-16"), "wide"),
        "/gzip": (typed("text/plain", gzip.compress(b"packed"), **zipped), "packed"),
        "/bomb": (
            typed("text/plain", gzip.compress(bytes(11 << 20), 1), **zipped),
            "of 10 MiB",
        ),
        "/image": (typed("image/png", png()), "40x30 pixels"),
        "/pdf": (typed("application/pdf", "%PDF-1.7"), "neither text nor an image"),
        "/app": ("<div id=root></div><script>run()</script>", "may need JavaScript"),
        "/deep": ("<b>" * 2500, "too deeply nested"),
        "/empty": (typed("text/plain", ""), "[Empty]"),
        "/loop": (redirect("loop"), "still redirects after 10"),
        "/file": (redirect("file:///etc/hostname"), "not an http or https URL"),
        "/moved": (redirect("/json"), "/json]\n{"),
        "/gone": ((410, {}, "<h1>Gone for good"), "/gone\n# Gone for good"),
    }
    site = Site(world, {path: page for path, (page, _) in pages.items()})
    world.env["STAMINA_API_KEY"] = "the-key-of-the-model"
    urls = [site.url + path.replace("%C3%A9%20", "é ") for path in pages]
    for text, (_, words) in zip(
        fetch(world, urls, "--yes"), pages.values(), strict=True
    ):
        assert words in text, text
    assert world.model.requests[-1].images == [png()] and "the-key" not in site.headers


def test_a_silent_site_is_given_up(world):
    site = Site(world, {"/": None})
    (text,) = fetch(world, [site.url], "--yes", "--set", "fetch.timeout=0.05")
    assert "did not arrive within 0.05 seconds" in text


def test_a_long_page_comes_in_pages_from_one_request(world):
    parts = [
        f"<h2 id=s{n}>Part {n}</h2>" + f"<p>Words of part {n}.</p>" * 200
        for n in range(20)
    ]
    site = Site(world, {"/": "".join(parts)})
    seen = []

    def turn_page(request):
        seen.append(request.newest)
        more = re.search(r'Go on with "page": (\d+)', request.newest)
        return call("fetch", url=site.url, page=int(more[1])) if more else "Done."

    terminal = Terminal(world, call("fetch", url=site.url + "#top"), *[turn_page] * 4)
    assert f"allow fetch({site.name})" in terminal.answer("y\n")
    terminal.finish()
    assert site.visits == ["/"] and len(seen) == 4 and "[Page 4 of 4.]" in seen[-1]
    assert all("".join(seen).count(f"Words of part {n}.") == 200 for n in range(20))
    assert re.search(r"\[Page 4: .*Part 19\]", seen[0])
    assert fetch(world, [f"{site.url}/#s13"], "--yes")[0].startswith("## Part 13\n")


def test_only_the_users_own_words_name_a_host(world):
    named, piped, attached = sites = [Site(world, {"/": "Here"}) for _ in range(3)]
    world.write({"a.txt": attached.url})
    urls = [site.url for site in sites]
    texts = fetch(
        world,
        urls,
        "--mode",
        "plan",
        prompt=f"See @a.txt, {named.url}.",
        stdin=piped.url,
    )
    assert texts[0] == "Here" and all(
        "needs the user's approval" in text for text in texts[1:]
    )
    assert not piped.visits and not attached.visits
    assert fetch(world, [named.url], "--continue") == ["Here"]
    assert "approval" in fetch(world, [named.url])[0]


def test_a_sub_agent_has_the_users_hosts_and_not_its_parents(world):
    named, other = Site(world, {"/": "Here"}), Site(world, {"/": "There"})
    script = [call("task", prompt=f"Read {named.url} and {other.url}")]
    script += [
        call("fetch", url=named.url),
        call("fetch", url=other.url),
        "Read.",
        "Done.",
    ]
    world.serve(script, rewrites=True)
    world.run(f"See {named.url}", status=None)
    assert named.visits and not other.visits and len(world.model.requests) == 5


def test_a_redirect_to_another_host_is_a_new_fetch(world):
    other = Site(world, {"/": "There"})
    first = Site(world, {"/": redirect(other.url)})
    allow = ["--set", f'permissions.allow=["fetch({first.name})"]']
    deny = ["--yes", "--set", f'permissions.deny=["fetch({other.name})"]']
    assert "needs the user's approval" in fetch(world, [first.url], *allow)[0]
    assert "denies it" in fetch(world, [first.url], *deny)[0]
    assert not other.visits

    terminal = Terminal(world, call("fetch", url=first.url), "Done.", flags=allow)
    assert other.name in terminal.answer("a\n")
    terminal.finish()
    assert "There" in world.model.requests[-1].newest
    assert fetch(world, [other.url]) == ["There"]


def test_claude_codes_rules_and_hooks_apply(world):
    site = Site(world, {"/": "Here"})
    hook = {
        "matcher": "WebFetch",
        "hooks": [{"type": "command", "command": "! grep /hooked || exit 2"}],
    }
    world.write({"~/.config/stamina/config.json": {"hooks": {"PreToolUse": [hook]}}})
    rules = {
        "allow": ["WebFetch(domain:127.0.0.1)"],
        "deny": ["WebFetch(domain:localhost)"],
    }
    world.write({".claude/settings.json": {"permissions": rules}})
    texts = fetch(
        world,
        [site.url, f"http://LOCALHOST.:{site.server_port}", f"{site.url}/hooked"],
        "--trust",
    )
    assert texts[0] == "Here" and "denies it" in texts[1] and site.visits == ["/"], (
        texts
    )


def test_no_secret_leaves_in_a_url(world):
    site = Site(world, {})
    shown, token = "Zq8/vN3+xT5rL0pW7y", "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    world.write({".env": f"API_TOKEN={shown}\n"})
    world.env["MY_PASSWORD"] = hidden = "k9Fj2LmQ7xR4tV8b"
    values = [shown, quote(shown, safe="") + "%", hidden, "%6B" + hidden[1:], token]
    values += [hidden.encode().hex(), "a" + token.encode().hex().upper()]
    values += [quote(b64encode(f"me:{shown}".encode())), "x/" + b64encode(token.encode()).decode()]
    values += ["id-" + urlsafe_b64encode(f"??>{hidden}".encode()).decode().rstrip("=")]
    urls = [f"{site.url}/?q={value}" for value in values] + [
        f"http://me:pw@{site.name}/"
    ]
    texts = fetch(world, urls, "--yes", before=[call("read", file_path=".env")])
    assert shown in world.model.requests[1].newest
    assert all("Refused: the URL holds a" in text for text in texts) and not site.visits
