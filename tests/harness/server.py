"""A scripted model server on loopback. It speaks all three APIs, and is strict about histories."""

import itertools
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import streams, strict

APIS = {"chat": "/chat/completions", "anthropic": "/messages", "responses": "/responses"}


class Request:
    def __init__(self, api, path, headers, raw):
        self.api, self.path = api, path
        self.headers = {name.lower(): value for name, value in headers.items()}
        self.raw = raw.decode()
        self.body = json.loads(self.raw)
        self.is_summary = self.headers["x-request-purpose"] == "summary"
        self.turns = getattr(strict, api)(self.body)
        body = streams.without_cache_marks(self.body)
        self.messages = body.get("messages") or body["input"]
        self.images = strict.images_in(self.messages)
        self.tokens = (len(raw) - sum(map(len, self.images)) * 4 // 3) // 4
        self.start = [body.get(key) for key in ("model", "system", "instructions", "tools")]
        first = body.get("instructions") or body.get("system") or self.messages[0]["content"]
        self.system = strict.text_of(first)
        self.text = "\n".join([self.system, *(text for _, text, _ in self.turns)])
        newest = itertools.takewhile(lambda turn: turn[0] != "assistant", reversed(self.turns))
        self.newest = "\n".join(reversed([text for _, text, _ in newest]))
        self.tools = [tool.get("function", tool)["name"] for tool in body.get("tools", [])]

    def extends(self, earlier):
        """Whether `earlier` is how this begins. A message that got no reply may have grown."""
        whole = len(earlier.messages) - 1
        if self.start != earlier.start or self.messages[:whole] != earlier.messages[:whole]:
            return False
        last, same = earlier.turns[-1], self.turns[len(earlier.turns) - 1 :][:1]
        return bool(same) and same[0][0] == last[0] and same[0][1].startswith(last[1])


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except (ConnectionError, ssl.SSLError):
            pass

    def send_plain(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(data)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def send_stream(self, reply, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in itertools.islice(events, reply.get("cut", reply.get("stall"))):
            text = event if isinstance(event, str) else json.dumps(event)
            data = (text if text.endswith("\n") else f"data: {text}\n\n").encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if "stall" in reply:
            self.rfile.read(1)
        if "stall" in reply or reply.get("reset"):
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def version_string(self):
        return self.server.model.software

    def do_CONNECT(self):
        """As a proxy it is itself every host, so a test can use a provider's real URL."""
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server.model.certificate)
        with context.wrap_socket(self.connection, server_side=True) as secure:
            Handler(secure, self.client_address, self.server)
        self.close_connection = True

    def do_GET(self):
        model = self.server.model
        model.visits.append((self.path, dict(self.headers)))
        page = model.pages.get(self.path.split("?")[0])
        if page and "status" in page:
            return self.send_plain(page["status"], page["body"])
        self.send_plain(404 if page is None else 200, page or {})

    def do_POST(self):
        model = self.server.model
        length = int(self.headers["Content-Length"])
        raw = self.rfile.read(length)
        api = model.routes.get(self.path)
        if not api or len(raw) < length:
            return self.do_GET()
        try:
            request = Request(api, self.path, self.headers, raw)
            reply = model.answer(request)
        except Exception as fault:
            model.faults.append(f"request {len(model.requests)}: {fault!r}\n{raw[-1500:]!r}")
            return self.send_plain(401, {"error": {"message": "the test's server objects"}})
        if "status" in reply:
            return self.send_plain(reply["status"], reply.get("body", ""), reply.get("headers"))
        usage = reply.get("usage", {})
        if usage is not None:
            usage = {"input": request.tokens, "cached": 0, "output": 10} | usage
        events = reply.get("events") or getattr(streams, api)(reply, request.body, usage)
        self.send_stream(reply, events)


class Model:
    """`replies` and `summaries` are each a list, or a function from a request to a reply."""

    def __init__(self, replies, api="chat", summaries=(), rewrites=False, pages=None, port=0):
        self.replies = replies if callable(replies) else list(replies)
        self.summaries = summaries if callable(summaries) else list(summaries)
        self.api, self.rewrites, self.pages = api, rewrites, pages or {}
        self.requests, self.summary_requests, self.visits, self.faults = [], [], [], []
        self.routes = {"/v1" + path: name for name, path in APIS.items()}
        self.software, self.certificate = "scripted", None
        self.ids = itertools.count(1)
        self.server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}/v1"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request):
        seen = self.summary_requests if request.is_summary else self.requests
        script = self.summaries if request.is_summary else self.replies
        if seen and not request.is_summary and not self.rewrites:
            assert request.extends(seen[-1]), "it does not extend the one before"
        seen.append(request)
        assert script, "the script has no more replies"
        reply = script if callable(script) else script.pop(0)
        reply = reply(request) if callable(reply) else reply
        reply = {"text": reply} if isinstance(reply, str) else reply
        for text in reply.get("expect", []):
            assert text in request.newest, f"{text!r} is not in {request.newest[-3000:]!r}"
        for text in reply.get("absent", []):
            assert text not in request.newest, f"{text!r} is in {request.newest[-3000:]!r}"
        for text in reply.get("sent", []):
            assert text in request.raw, f"{text!r} was not sent"
        for text in reply.get("unsent", []):
            assert text not in request.raw, f"{text!r} was sent"
        calls = [{"id": f"call_{next(self.ids)}"} | call for call in reply.get("calls", [])]
        return reply | {"calls": calls}

    def pose_as(self, url, world):
        """Has all HTTPS in `world` come here, with a certificate for the host in `url`."""
        self.certificate = world.top / "host.pem"
        world.sh(
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=a "
            f"-addext subjectAltName=DNS:{urlsplit(url).hostname} -keyout - >{self.certificate}"
        )
        world.env["https_proxy"] = self.url.removesuffix("/v1")
        world.env["SSL_CERT_FILE"] = str(self.certificate)

    def close(self):
        self.server.shutdown()
        self.server.server_close()
