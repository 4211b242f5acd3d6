"""An answer from a reply. What cannot be read is no answer, never the default option."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from annotation.common.errors import Refusal
from annotation.questions.answer import BLANK, Answer
from annotation.questions.options import Option, folded
from annotation.questions.span_cells import locate
from annotation.questions.spans import Span
from annotation.questions.spec import Spec
from mlworker.llm.exchange.records import Reply, Token

LOGPROBS, STATED = "logprobs", "stated"
ANSWER_OPENS = re.compile(rb'"answer"\s*:\s*"')


class Reading(NamedTuple):
    answer: Answer = BLANK
    # With no answer, why there is none.
    reason: str = ""
    # 1 - P(default option), and where it came from. None for a question with no default.
    probability: float | None = None
    probability_from: str = ""


def read_reply(spec: Spec, text: str, reply: Reply) -> Reading:
    fields = reply.json_object()
    if fields is None:
        return Reading(reason=reply.problem or "The reply was not a JSON object.")
    try:
        answer = answer_in(spec, text, fields)
        confidence = _confidence(fields.get("confidence"))
        if not isinstance(reason := fields.get("reason"), str):
            raise Refusal("The reply gave no reason.")
    except Refusal as refusal:
        return Reading(reason=str(refusal))
    if not spec.default:
        return Reading(answer, reason)
    if chances := option_chances(spec.options, reply.tokens, answer.option):
        others = sum(chance for key, chance in chances.items() if key != spec.default)
        return Reading(answer, reason, min(others, 1.0), LOGPROBS)
    # Its own answer is the likeliest, whatever it states. The others share the rest.
    count = len(spec.options)
    doubt = 1 - max(confidence, 1 / count + 0.01)
    probability = doubt if answer.option == spec.default else 1 - doubt / (count - 1)
    return Reading(answer, reason, round(probability, 6), STATED)


def answer_in(spec: Spec, text: str, fields: dict[str, Any]) -> Answer:
    answer = Answer.of(_key(spec.options, fields.get("answer"), "answer"))
    if not (spec.span_labels and spec.is_positive(answer.option)):
        return answer
    quotes = fields.get("spans")
    if not (isinstance(quotes, list) and all(isinstance(each, dict) for each in quotes)):
        raise Refusal("The reply had no list of spans.")
    spans: list[Span] = []
    # The longest are the least likely to occur twice, so the others can keep clear of them.
    for each in sorted(quotes, key=lambda each: -len(str(each.get("quote")))):
        label = _key(spec.span_labels, each.get("label"), "span label")
        if isinstance(each.get("quote"), str):
            spans += locate(text, label, each["quote"], spans)  # nothing, for invented words
    choice = ""
    if spec.choices:
        choice = _key((*spec.choices, Option("unsure", "unsure")), fields.get("choice"), "choice")
    in_order = sorted(set(spans), key=lambda span: (span.start, span.end, span.label))
    return spec.checked(answer._replace(spans=tuple(in_order), choice=choice), text)


def _key(options: Sequence[Option], given: Any, what: str) -> str:
    if isinstance(given, str) or type(given) is int:
        for each in options:
            if folded(each.name) == folded(str(given)):
                return each.key
    raise Refusal(f"The reply's {what} was not one of those on offer.")


def _confidence(given: Any) -> float:
    if type(given) not in (int, float) or not 0 <= given <= 100:
        raise Refusal("The reply's confidence was not a percentage.")
    return given if given <= 1 else given / 100


def option_chances(
    options: Sequence[Option], tokens: Sequence[Token], given: str
) -> dict[str, float] | None:
    """Each option's chance by its key, from the tokens that spell the answer and their rivals.

    At each token, the chance that is left is shared among the rivals that still spell an option.
    """
    written = b"".join(each.text for each in tokens)
    opening = next(reversed(list(ANSWER_OPENS.finditer(written))), None)
    if opening is None:
        return None
    written, start = written.lower(), opening.end()
    live = {
        each.key: written[:start] + json.dumps(each.name, ensure_ascii=False)[1:].encode().lower()
        for each in options
    }
    if not written.startswith(live[given]):
        return None
    chances, left, end = dict.fromkeys(live, 0.0), 1.0, 0
    for token in tokens:
        before, end = written[:end], end + len(token.text)
        if end <= start or not token.text:
            continue
        ahead = _spelt(live, written[:end])
        shares = _rivals_shares(token, before, start, live, ahead)
        if not (total := token.chance + sum(shares.values())):
            return None
        for key, share in shares.items():
            chances[key] += left * share / total
        left *= token.chance / total
        live = {key: live[key] for key in ahead}
        if len(live) == 1:
            break
    chances[given] += left
    return chances


def _rivals_shares(
    token: Token, before: bytes, start: int, live: dict[str, bytes], ahead: list[str]
) -> dict[str, float]:
    shares: dict[str, float] = {}
    for text, chance in token.rivals:
        if text and text != token.text and len(before + text) > start:
            keys = _spelt(live, before + text.lower())
            shares |= {key: shares.get(key, 0) + chance / len(keys) for key in keys}
    # An option that no listed rival spells is at most as likely as the last of them.
    listed = dict(token.rivals) | {token.text: token.chance}
    rest = max(1 - sum(listed.values()), 0)
    if len(listed) > 1:
        rest = min(rest, *listed.values())
    unseen = live.keys() - shares.keys() - set(ahead)
    return shares | {key: rest / len(unseen) for key in unseen}


def _spelt(whole: dict[str, bytes], so_far: bytes) -> list[str]:
    return [key for key, it in whole.items() if it.startswith(so_far) or so_far.startswith(it)]
