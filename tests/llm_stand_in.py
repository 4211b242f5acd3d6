"""An OpenAI-compatible server on loopback, which says whatever a test needs.

with StandIn() as server:
    server.respond = lambda request: completion(answer("yes"))    # or an Http(...)
    server.script = [Http(429, headers={"Retry-After": "1"})]     # these go first
    ...
    assert server.requests[0].text == "We should go."
"""

import json
import math
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# By a word of the question: the word that makes a text a yes, as in tests/mlworker/study.py.
CUES = {"ought": "should", "wants": "want", "happen": "will", "source": "said"}
KEY = "sk-test-7f3a9c1e5b8d2046"
USAGE = {"prompt_tokens": 250, "completion_tokens": 50, "total_tokens": 300}


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][1]["content"])

    @property
    def text(self):
        return self.data["text"]

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]


@dataclass
class Http:
    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    seconds: float = 0


def error(status, message, **headers):
    return Http(status, {"error": {"message": message}}, headers)


def answer(name, confidence=90, reason="It says so.", **details):
    return {"answer": name, "confidence": confidence, **details, "reason": reason}


def completion(content, *, chances=None, usage=USAGE, finish="stop", model="stand-in", seconds=0):
    """`chances` are those of the answer's one token and its rivals, as {"yes": 0.9, "no": 0.1}."""
    text = content if isinstance(content, str) else json.dumps(content)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if chances:
        rivals = [{"token": name, "logprob": math.log(it)} for name, it in chances.items()]
        own = next(each for each in rivals if each["token"] == content["answer"])
        before, after = text.split(f'"{content["answer"]}"', 1)
        ends = [{"token": each, "logprob": 0} for each in (before + '"', '"' + after)]
        choice["logprobs"] = {"content": [ends[0], own | {"top_logprobs": rivals}, ends[1]]}
    return Http(200, {"model": model, "choices": [choice], "usage": usage}, seconds=seconds)


def by_cue(request):
    """Right about the four types, where each rests on one word."""
    question = re.search(r"# Question\s+(.*)", request.instructions)[1]
    cue = next((cue for word, cue in CUES.items() if word in question), "like")
    is_yes = cue in request.text.split()
    spans = [{"label": "content", "quote": request.text}] if is_yes and cue == "said" else []
    said = answer("yes" if is_yes else "no", spans=spans, choice="unsure")
    chance = 0.9 if is_yes else 0.02
    return completion(said, chances={"yes": chance, "no": 1 - chance})


class StandIn(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, respond=by_cue):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.script, self.requests = respond, [], []
        self.at_once = self.most_at_once = 0
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        with server.lock:
            server.requests.append(request)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
            scripted = server.script.pop(0) if server.script else None
        reply = scripted or server.respond(request)
        time.sleep(reply.seconds)
        with server.lock:
            server.at_once -= 1
        sent = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(sent)}
        with suppress(ConnectionError):  # the client gave up
            self.send_response(reply.status)
            for name, value in (headers | reply.headers).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(sent)

    def log_message(self, *_):
        pass
