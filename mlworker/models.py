from mlworker.llm.models import Consent, Endpoint, WrittenExample

__all__ = ["Consent", "Endpoint", "WrittenExample"]
