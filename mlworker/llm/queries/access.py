"""The site's endpoint, and whether a project may use it."""

from django.db.models import QuerySet

from annotation.common.errors import Refusal
from annotation.common.seen import State
from annotation.jobs.kinds import Lane
from annotation.jobs.models import Job
from annotation.projects.models import Project
from mlworker.llm.exchange.records import Server
from mlworker.llm.key_file import read_key
from mlworker.llm.models import Consent, Endpoint

# The least and the most of each of an endpoint's numbers.
LIMITS = {
    "side_by_side": (1, 64),
    "requests_per_minute": (0, 100_000),
    "timeout_seconds": (1, 3600),
    "reply_tokens": (100, 32_000),
}
MAX_CAP = 10**12


def site_endpoint() -> Endpoint | None:
    return Endpoint.objects.first()


def required_endpoint() -> Endpoint:
    if endpoint := site_endpoint():
        return endpoint
    raise Refusal("This site has no LLM. A site admin sets one under LLM, or with `set-llm`.")


def lacks_key(endpoint: Endpoint) -> bool:
    return endpoint.has_key and not read_key(endpoint.address)


def server_of(endpoint: Endpoint) -> Server:
    if lacks_key(endpoint):
        raise Refusal("The LLM's key is missing, as after a restore. A site admin can enter it.")
    return Server(
        endpoint.address,
        endpoint.model,
        read_key(endpoint.address) if endpoint.has_key else "",
        endpoint.side_by_side,
        endpoint.requests_per_minute,
        endpoint.timeout_seconds,
    )


def current_consent(project: Project) -> Consent | None:
    return project.llm_consents.filter(ended_at=None).first()


def required_consent(project: Project) -> Consent:
    endpoint = required_endpoint()
    if consent := current_consent(project):
        return consent
    raise Refusal(f"Nothing was sent: no admin has agreed to send these texts to {endpoint}.")


def llm_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(lane=Lane.LLM).order_by("-id")


def endpoint_state(endpoint: Endpoint | None) -> State:
    names = ("address", "model", *LIMITS)
    return {f"the {name.replace('_', ' ')}": getattr(endpoint, name, None) for name in names}


def consent_state(project: Project) -> State:
    endpoint, latest = site_endpoint(), project.llm_consents.first()
    return {
        "the address": endpoint and endpoint.address,
        "the model": endpoint and endpoint.model,
        "the consent": latest and [latest.pk, latest.ended_at],
        "the cap": latest and latest.cap,
    }
