import json
import time
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from annotation.common.errors import Refusal
from annotation.questions.defaults import YES_OR_NO
from mlworker.llm.exchange.asking import Asking
from mlworker.llm.exchange.reading import read_reply
from mlworker.llm.exchange.records import Server
from mlworker.llm.exchange.sending import BAD_IN_A_ROW, TRIES, CapReached, send_all
from tests.llm_stand_in import KEY, Http, StandIn, answer, by_cue, completion, error

ASKING = Asking("Does it say what ought to be done?", "", YES_OR_NO)
MOST = ASKING.prompt("we should 0").most_tokens


@dataclass
class Work:
    """A meter, and a place for the replies."""

    cap: int = 10**9
    spent: int = 0
    kept: dict = field(default_factory=dict)

    def reserve(self, tokens):
        fits = self.spent + tokens <= self.cap
        self.spent += tokens * fits
        return fits

    def settle(self, reserved, used):
        self.spent += 0 if used is None else used - reserved

    def check(self, tally):
        return 1

    def keep(self, number, reply):
        self.kept[number] = reading = read_reply(YES_OR_NO, "", reply)
        return "" if reading.answer.option else reading.reason

    def send(self, stand_in, count=1, **settings):
        prompts = ((n, ASKING.prompt(f"we should {n % 10}")) for n in range(count))
        server = Server(stand_in.address, "small", **{"key": KEY} | settings)
        return send_all(server, prompts, self.keep, self)


def test_requests_go_side_by_side(stand_in):
    stand_in.respond = lambda _: completion(answer("yes"), seconds=0.1)
    work = Work()
    tally = work.send(stand_in, 9, side_by_side=3)
    assert (tally.usable, tally.tokens, work.spent, stand_in.most_at_once) == (9, 2700, 2700, 3)


@pytest.mark.parametrize("key", [KEY, ""])
def test_the_environment_adds_nothing_and_redirects_nothing(stand_in, monkeypatch, key):
    with StandIn() as elsewhere:
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "ambient")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
        monkeypatch.setenv("OPENAI_BASE_URL", elsewhere.address)
        monkeypatch.setenv("http_proxy", elsewhere.address)
        monkeypatch.setenv("no_proxy", "")
        Work().send(stand_in, key=key)
        stand_in.script = [Http(307, headers={"Location": f"{elsewhere.address}/chat/completions"})]
        with pytest.raises(Refusal, match="redirects"):
            Work().send(stand_in, key=key)
    assert not elsewhere.requests
    assert "ambient" not in str(stand_in.requests)
    assert stand_in.requests[0].headers.get("authorization", "") == (key and f"Bearer {key}")


@pytest.mark.parametrize("status", [401, 402, 404])
def test_a_hopeless_error_costs_one_request_and_never_shows_the_key(stand_in, status):
    stand_in.respond = lambda _: error(status, f"Bad: '{KEY}', {KEY[:12]}… or sk-***2046")
    work = Work()
    with pytest.raises(Refusal, match=str(status)) as refusal:
        work.send(stand_in, 20)
    assert not any(piece in str(refusal.value) for piece in ("7f3a", "2046"))
    assert (len(stand_in.requests), work.spent, work.kept) == (1, 0, {})


def test_retry_after_holds_back_every_request(stand_in):
    stand_in.script = [error(429, "Slow down", Retry_After="0.3")]
    work = Work()
    assert (work.send(stand_in, 3).usable, work.spent) == (3, 900)
    assert stand_in.requests[1].at - stand_in.requests[0].at >= 0.3


def test_a_server_that_stays_busy_ends_the_work(stand_in, monkeypatch):
    monkeypatch.setattr("mlworker.llm.exchange.sending.BUSY_TRIES", 3)
    stand_in.respond = lambda _: error(429, "Slow down")
    with pytest.raises(Refusal, match="stays busy"):
        Work().send(stand_in, 3)


def test_requests_per_minute(stand_in):
    moments, work = [], Work()
    work.reserve = lambda _: moments.append(time.monotonic()) or True
    work.send(stand_in, 4, requests_per_minute=600)
    assert min(later - earlier for earlier, later in pairwise(moments)) >= 0.1


def test_errors_and_time_outs_are_tried_again_and_what_may_be_paid_is_charged(stand_in):
    stand_in.script = [error(500, "Oops"), completion(answer("no"), seconds=1.5)]
    work = Work()
    work.send(stand_in, timeout_seconds=0.5)
    assert (work.kept[0].answer.option, work.spent) == ("yes", MOST + 300)


def test_a_prompt_that_always_fails_is_left_for_later(stand_in):
    stand_in.script = [Http(200, "<html>Welcome</html>")] * TRIES
    work = Work()
    tally = work.send(stand_in, 2, side_by_side=1)
    assert (tally.failed, list(work.kept)) == (1, [1])


def test_a_server_that_is_down_costs_nothing(stand_in):
    stand_in.__exit__()
    work = Work()
    with pytest.raises(Refusal, match="could not be reached"):
        work.send(stand_in, 100)
    assert work.spent == 0


def test_nonsense_stops_the_work_early(stand_in):
    stand_in.respond = lambda _: completion("Bananas.")
    work = Work()
    with pytest.raises(Refusal, match="no usable reply"):
        work.send(stand_in, 100)
    assert BAD_IN_A_ROW <= len(work.kept) == len(stand_in.requests) < BAD_IN_A_ROW + 4


@pytest.mark.parametrize("usage", [None, {"total_tokens": 0}, {"total_tokens": MOST}])
def test_the_cap_holds_side_by_side_and_without_usage(stand_in, usage):
    stand_in.respond = lambda _: completion(answer("yes"), usage=usage, seconds=0.03)
    work = Work(cap=6 * MOST - 1)
    with pytest.raises(CapReached):
        work.send(stand_in, 20, side_by_side=8)
    assert (len(stand_in.requests), len(work.kept), work.spent) == (5, 5, 5 * MOST)


def test_settings_that_a_model_refuses_are_dropped(stand_in):
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "logprobs": "logprobs are not supported with reasoning models.",
        "response_format": "This response_format type is unavailable now",
    }

    def picky(request):
        refused = [words for name, words in complaints.items() if name in request.body]
        return error(400, refused[0]) if refused else completion(answer("yes"))

    stand_in.respond, work = picky, Work()
    assert (work.send(stand_in, 2).usable, work.spent) == (2, 600)
    assert stand_in.requests[-1].body["max_completion_tokens"] == ASKING.reply_tokens


def test_a_text_that_the_server_rejects_has_no_answer_and_the_rest_go_on(stand_in):
    too_long = error(400, "It exceeds the context size")
    stand_in.respond = lambda request: too_long if request.text.endswith("1") else by_cue(request)
    work = Work()
    assert work.send(stand_in, 3).usable == 2
    assert "context size" in work.kept[1].reason


@pytest.mark.parametrize(
    "words", ["API key not valid.", "small is not a valid model ID", "The model `x` does not exist"]
)
def test_a_400_about_the_key_or_the_model_is_held_against_no_text(stand_in, words):
    stand_in.respond = lambda _: error(400, words)
    work = Work()
    with pytest.raises(Refusal, match=words):
        work.send(stand_in, 3)
    assert (len(stand_in.requests), work.kept) == (1, {})


def test_a_400_that_quotes_the_text_is_about_the_text(stand_in):
    stand_in.respond = lambda request: error(400, f"Filtered: {request.text}")
    work = Work()
    prompts = [(0, ASKING.prompt("I lost my API key"))]
    assert send_all(Server(stand_in.address, "small"), prompts, work.keep, work).unusable == 1


@pytest.mark.parametrize("slash", ["/", r"\/", r"\u002F"])
def test_a_key_in_a_reply_is_cut_out_however_it_is_escaped(stand_in, slash):
    said = json.dumps(answer("yes", reason=f"Sent a/{KEY}.")).replace("/", slash)
    stand_in.respond = lambda _: completion(said)
    work = Work()
    work.send(stand_in, key=f"a/{KEY}")
    assert work.kept[0].reason == "Sent ."


def test_the_last_problem_is_that_of_a_request_with_no_reply(stand_in):
    stand_in.script = [*[error(500, "Broken")] * TRIES, completion("Nonsense")]
    assert "Broken" in Work().send(stand_in, 2).last_problem
