"""The site's LLM. Its key can be set here, and never read."""

from typing import Any

from django.views.decorators.debug import sensitive_variables
from rest_framework import serializers

from annotation.accounts.models import User
from annotation.common.api.fields import Seen, SeenSerializer, Whole
from annotation.common.seen import fingerprint
from annotation.projects.routes import ANY_ACCOUNT
from mlworker.llm.actions.endpoint import change_endpoint, remove_endpoint
from mlworker.llm.actions.trying import try_endpoint
from mlworker.llm.api import routes
from mlworker.llm.models import Endpoint
from mlworker.llm.queries.access import LIMITS, endpoint_state, lacks_key, site_endpoint


class SiteEndpointSerializer(serializers.ModelSerializer):
    is_unencrypted = serializers.BooleanField()

    class Meta:
        model = Endpoint
        fields = ["address", "model", "has_key", "is_unencrypted", *LIMITS]
        read_only_fields = fields


class SiteLlmSerializer(serializers.Serializer):
    endpoint = SiteEndpointSerializer(allow_null=True)
    lacks_key = serializers.BooleanField(help_text="Its key is missing, as after a restore.")
    seen = serializers.CharField(help_text="Send it back with a change.")


class EndpointChangesSerializer(serializers.Serializer):
    address = serializers.CharField(required=False, help_text="Such as http://127.0.0.1:8080/v1.")
    model = serializers.CharField(required=False, help_text="Its name on that server.")
    key = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text="Empty removes it. If absent it stays, but only while the address does.",
    )
    side_by_side = Whole(*LIMITS["side_by_side"], required=False)
    requests_per_minute = Whole(*LIMITS["requests_per_minute"], required=False)
    timeout_seconds = Whole(*LIMITS["timeout_seconds"], required=False)
    reply_tokens = Whole(*LIMITS["reply_tokens"], required=False)
    seen = Seen()


class LlmTestSerializer(serializers.Serializer):
    result = serializers.CharField(help_text="What the server can do.")


@routes.get("llm/", ANY_ACCOUNT, for_site_admins=True, reply=SiteLlmSerializer)
def get_site_llm(user: User) -> dict[str, Any]:
    """Get the settings of the site's LLM, without its key."""
    endpoint = site_endpoint()
    return {
        "endpoint": endpoint,
        "lacks_key": bool(endpoint and lacks_key(endpoint)),
        "seen": fingerprint(endpoint_state(endpoint)),
    }


@routes.patch(
    "llm/",
    ANY_ACCOUNT,
    for_site_admins=True,
    body=EndpointChangesSerializer,
    reply=SiteLlmSerializer,
)
@sensitive_variables("body")
def set_site_llm(user: User, body: dict[str, Any]) -> dict[str, Any]:
    """Set or change the site's LLM.

    Another address or model ends every project's consent, and stops their jobs.
    """
    change_endpoint(**body)
    return get_site_llm(user)


@routes.delete("llm/", ANY_ACCOUNT, for_site_admins=True, query=SeenSerializer)
def remove_site_llm(user: User, query: dict[str, Any]) -> None:
    """Remove the site's LLM and its key, which ends every consent."""
    remove_endpoint(**query)


@routes.post("llm/test/", ANY_ACCOUNT, for_site_admins=True, reply=LlmTestSerializer)
def try_site_llm(user: User) -> dict[str, str]:
    """Send the site's LLM one made-up sentence."""
    return {"result": try_endpoint()}
