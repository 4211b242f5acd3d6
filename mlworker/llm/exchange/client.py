"""One request to an OpenAI-compatible server."""

import json
import logging
import math
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import openai

from mlworker.llm.exchange.records import Failure, Prompt, Reply, Server, Token, is_loopback

# The most that every server takes.
RIVALS = 5
# What some servers or models refuse, by the words of their complaint.
OPTIONAL = {
    "logprobs": "logprob",
    "temperature": "temperature",
    "max_tokens": "max_completion_tokens",
    "json_schema": "response_format|json_schema",
    "json_object": "response_format|json_object",
}
# Some servers answer 400, as for a bad text, where the key, the model or the account is at fault.
NOT_THE_TEXT = re.compile(
    r"api[ _-]?key|credit balance|(invalid|valid|unknown|no such) model"
    r"|model\W+(\S+ )?(is |was |does )?not[ _](found|exist)",
    re.IGNORECASE,
)
# So many characters of the key in a row count as an echo of it.
ECHO = 6
LONGEST_COMPLAINT = 200

# OPENAI_LOG would have it log the texts, and errors that echo the key.
logging.getLogger("openai").setLevel(logging.WARNING)


class Client:
    """Threads may share it. It tries nothing twice, so that every request can be metered."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._dropped: set[str] = set()
        self._openai = openai.OpenAI(
            base_url=server.address,
            api_key="see _set_headers",
            max_retries=0,
            timeout=server.timeout_seconds,
            http_client=httpx2.Client(
                follow_redirects=False,
                trust_env=not is_loopback(server.address),  # local text passes through no proxy
                event_hooks={"request": [self._set_headers]},
            ),
        )

    def close(self) -> None:
        self._openai.close()

    def send(self, prompt: Prompt) -> Reply | Failure:
        dropped = frozenset(self._dropped)
        try:
            # Raw, because servers differ from OpenAI's types in many small ways.
            request = self._request(prompt, dropped)
            body = self._openai.post("/chat/completions", body=request, cast_to=bytes)
        except openai.APIStatusError as error:
            return self._refused(error.response, dropped)
        except Exception as error:  # its words may quote the request, so only its class is told
            return _unanswered(error.__cause__ or error)
        try:
            return self._reply(json.loads(body), dropped)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return Failure("What the server sent is no chat completion.", may_be_paid=True)

    def _set_headers(self, request: httpx2.Request) -> None:
        """All of them, because the package adds what it finds in OPENAI_* variables."""
        headers = {
            "Host": request.url.netloc.decode(),
            "Accept": "application/json",
            "Content-Type": "application/json",
            "Content-Length": str(len(request.read())),
            "User-Agent": "argumark",
        }
        if self.server.key:
            headers["Authorization"] = f"Bearer {self.server.key}"
        request.headers = httpx2.Headers(headers)

    def _request(self, prompt: Prompt, dropped: frozenset[str]) -> dict[str, Any]:
        # The older name first: a server that does not know the newer one sets no limit at all.
        limit = "max_completion_tokens" if "max_tokens" in dropped else "max_tokens"
        request: dict[str, Any] = {
            "model": self.server.model,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.data},
            ],
            limit: prompt.reply_tokens,
        }
        if "temperature" not in dropped:
            request["temperature"] = prompt.temperature
        if prompt.wants_logprobs and "logprobs" not in dropped:
            request |= {"logprobs": True, "top_logprobs": RIVALS}
        if "json_schema" not in dropped:
            schema = {"name": "reply", "strict": True, "schema": prompt.schema}
            request["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif "json_object" not in dropped:
            request["response_format"] = {"type": "json_object"}
        return request

    def _reply(self, body: Any, dropped: frozenset[str]) -> Reply:
        choice = body["choices"][0]
        content, problem = choice["message"].get("content") or "", ""
        if isinstance(content, list):  # some servers give its thinking as a part of its own
            content = "".join(each["text"] for each in content if each.get("type") == "text")
        if choice.get("finish_reason") == "length":
            problem = "The reply was cut short at the limit of tokens."
        elif choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            problem = "The model declined to answer."
        # A short key, such as the "EMPTY" of local servers, could be any word of a reply.
        if len(self.server.key) >= 8:
            content = re.sub(_in_json(self.server.key), "", content)
        model = self._quotable(str(body.get("model") or ""))
        return Reply(content, problem, _tokens(choice), _used(body), model, tuple(sorted(dropped)))

    def _refused(self, response: httpx2.Response, dropped: frozenset[str]) -> Reply | Failure:
        status, words = response.status_code, _complaint(response)
        if status in (400, 403, 422, 500, 501):
            for setting, pattern in OPTIONAL.items():
                if setting not in dropped and re.search(pattern, words, re.IGNORECASE):
                    self._dropped.add(setting)
                    return Failure(f"The server does not take {setting}.", is_mended=True)
        if status in (401, 403):
            why = f"The server refused the key ({status}). A site admin can set another."
            return Failure(why, is_final=True)
        if status < 400:
            why = f"The server redirects ({status}), which is never followed. Check its address."
            return Failure(why, is_final=True)
        why = f"The server answered {status}: {self._quotable(words) or 'no reason given'}"
        if status in (400, 413, 422):
            sent = response.request.content.decode().lower()  # a complaint may quote the text
            if any(found[0].lower() not in sent for found in NOT_THE_TEXT.finditer(words)):
                return Failure(why, is_final=True)
            # This text is too long for it, or is filtered.
            return Reply(problem=why, used=0)
        if status == 429 and "insufficient_quota" in response.text:
            return Failure(why, is_final=True)
        if status in (429, 503, 529):
            return Failure(why, is_busy=True, retry_after=_retry_after(response.headers))
        # A gateway that gave up does not know what the server behind it did.
        is_final = status < 500 and status not in (408, 409)
        return Failure(why, is_final=is_final, may_be_paid=status > 501)

    def _quotable(self, words: str) -> str:
        """One short line, without any word that has a piece of the key or masks one."""
        key = self.server.key
        pieces = {"***", *(key[at : at + ECHO] for at in range(max(len(key) - ECHO, 0) + 1))} - {""}
        kept = (
            "[hidden]" if any(piece in word for piece in pieces) else word
            for word in words.split()[:LONGEST_COMPLAINT]
        )
        return "".join(filter(str.isprintable, " ".join(kept)))[:LONGEST_COMPLAINT]


def _in_json(text: str) -> str:
    """A pattern for the text, whichever of its characters JSON has escaped."""
    return "".join(rf"(?:\\?{re.escape(each)}|\\u(?i:{ord(each):04x}))" for each in text)


def _unanswered(error: BaseException) -> Failure:
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        is_certificate = "CERTIFICATE_VERIFY_FAILED" in str(error)
        if is_certificate:
            return Failure("The server's certificate is not trusted.", is_final=True)
        return Failure("The server could not be reached.")
    if isinstance(error, httpx2.TimeoutException):
        return Failure("The server did not answer in time.", may_be_paid=True)
    return Failure(f"The request broke off ({type(error).__name__}).", may_be_paid=True)


def _complaint(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError, RecursionError):
        return response.text


def _retry_after(headers: httpx2.Headers) -> float | None:
    given = headers.get("retry-after", "")
    try:
        if re.fullmatch(r"\d+(\.\d+)?", given):
            return float(given)
        return max(parsedate_to_datetime(given).timestamp() - time.time(), 0)
    except ValueError:
        return None


def _used(body: Any) -> int | None:
    """A server that does not count may say 0. Some count a model's thinking in the total only."""
    usage = body.get("usage") if isinstance(body.get("usage"), dict) else {}
    sent, written, total = (
        count if isinstance(count := usage.get(f"{name}_tokens"), int) and 0 < count < 10**9 else 0
        for name in ("prompt", "completion", "total")
    )
    return max(sent + written, total) if sent or total > written else None


def _tokens(choice: Any) -> tuple[Token, ...]:
    def read(entry: Any) -> tuple[bytes, float]:
        text = bytes(list(entry["bytes"])) if entry.get("bytes") else entry["token"].encode()
        if math.isnan(entry["logprob"]):
            raise ValueError
        return text, math.exp(min(entry["logprob"], 0))

    try:
        return tuple(
            Token(*read(each), tuple(map(read, each.get("top_logprobs") or ())))
            for each in choice["logprobs"]["content"]
        )
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return ()
