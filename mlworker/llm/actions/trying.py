"""Trying the site's LLM on a sentence of our own, so that no project's text is needed."""

from contextlib import closing
from dataclasses import replace

from annotation.common.errors import Refusal
from annotation.questions.defaults import DEFAULT_TYPES
from mlworker.llm.exchange.asking import Asking
from mlworker.llm.exchange.reading import LOGPROBS, read_reply
from mlworker.llm.exchange.records import Failure
from mlworker.llm.queries.access import required_endpoint, server_of

SENTENCE = "The council should mend the bridge."
# A page waits for it.
LONGEST_SECONDS = 45


def try_endpoint() -> str:
    """Says what the server can do, or refuses with what went wrong."""
    from mlworker.llm.exchange.client import Client

    endpoint, asked = required_endpoint(), DEFAULT_TYPES[0]
    seconds = min(endpoint.timeout_seconds, LONGEST_SECONDS)
    asking = Asking(asked.question, asked.guideline, asked.spec, (), endpoint.reply_tokens)
    with closing(Client(replace(server_of(endpoint), timeout_seconds=seconds))) as client:
        while isinstance(reply := client.send(asking.prompt(SENTENCE)), Failure):
            if not reply.is_mended:
                raise Refusal(reply.why)
    reading = read_reply(asked.spec, SENTENCE, reply)
    if not reading.answer.option:
        raise Refusal(f"The server replied, but with no answer. {reading.reason}")
    notes = [
        f"The server works. Asked whether “{SENTENCE}” is normative, the model said "
        f"{reading.answer.option}.",
        "It gives logprobs."
        if reading.probability_from == LOGPROBS
        else "It gives no logprobs, so probabilities will rest on its stated confidence.",
        "It reports no usage, so each request will count at its most." * (reply.used is None),
        f"It does not take {', '.join(reply.dropped)}." * bool(reply.dropped),
    ]
    return " ".join(filter(None, notes))
