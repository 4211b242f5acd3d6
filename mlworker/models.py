from mlworker.llm.models import Consent, Endpoint

__all__ = ["Consent", "Endpoint"]
