from django.apps import AppConfig


class ArgumarkConfig(AppConfig):
    name = "argumark"

    def ready(self) -> None:
        # Jobs wake their workers through Celery's default app, which this import sets.
        import argumark.celery  # noqa: F401
