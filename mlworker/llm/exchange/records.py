"""A server, what is sent to it, and what comes back."""

import json
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any, NamedTuple
from urllib.parse import urlsplit

# What a chat template may add around the messages.
TEMPLATE_TOKENS = 100
USUAL_BYTES_PER_TOKEN = 3.5
# What a server could take for the end of a message, such as <|im_end|>, </s> or [INST].
CONTROL_TOKEN = re.compile(r"<(?=[^\s\d=])|\[(?=/?[A-Z_]{3,}\])")


@dataclass(frozen=True)
class Server:
    address: str
    model: str
    key: str = field(default="", repr=False)
    side_by_side: int = 4
    # 0 is no limit.
    requests_per_minute: int = 0
    timeout_seconds: float = 120


@dataclass(frozen=True)
class Prompt:
    instructions: str
    # Anything that is not ours to trust: see `as_data`.
    data: str
    schema: dict[str, Any]
    reply_tokens: int
    temperature: float = 0.0
    wants_logprobs: bool = False
    # About how long a reply is, for the estimate.
    usual_reply_tokens: int = 60

    @property
    def most_tokens(self) -> int:
        """No token is shorter than a byte, and some servers put the schema in the prompt."""
        schema = len(json.dumps(self.schema))
        return self._bytes + schema + TEMPLATE_TOKENS + self.reply_tokens

    @property
    def expected_tokens(self) -> int:
        return round(self._bytes / USUAL_BYTES_PER_TOKEN) + self.usual_reply_tokens

    @property
    def _bytes(self) -> int:
        return len(self.instructions.encode()) + len(self.data.encode())


class Token(NamedTuple):
    text: bytes
    chance: float
    # The likeliest tokens at this place, with their chances.
    rivals: tuple[tuple[bytes, float], ...] = ()


@dataclass(frozen=True)
class Reply:
    content: str = ""
    # Why there is nothing to read, as when the reply was cut short.
    problem: str = ""
    tokens: tuple[Token, ...] = ()
    # None where the server reported no usage.
    used: int | None = None
    # As the server names it.
    model: str = ""
    # The settings that the server does not take, and that the request went without.
    dropped: tuple[str, ...] = ()

    def json_object(self) -> dict[str, Any] | None:
        """A server that ignores the schema may put thoughts before it, or a fence around it."""
        text = re.sub(r"\A\s*<think>.*?</think>", "", self.content, flags=re.DOTALL).strip()
        try:
            found = json.loads(text.removeprefix("```json").strip("`"))
        except (ValueError, RecursionError):
            return None
        return found if isinstance(found, dict) and not self.problem else None


@dataclass(frozen=True)
class Failure:
    """A request that brought no reply. Its words never hold the key."""

    why: str
    # No other request would fare better.
    is_final: bool = False
    # The server asks for a pause, perhaps of a stated length.
    is_busy: bool = False
    retry_after: float | None = None
    # The server may have done the work, and charged for it.
    may_be_paid: bool = False
    # The client has dropped a setting that the server refused.
    is_mended: bool = False


def as_data(fields: dict[str, Any]) -> str:
    """JSON, out of which no text can break, even by spelling a model's control tokens."""
    text = json.dumps(fields, ensure_ascii=False)
    return CONTROL_TOKEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def object_of(**properties: Any) -> dict[str, Any]:
    """A JSON schema, in the form that strict servers ask for."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
