from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """An account. `is_superuser` marks a site admin. Accounts are deactivated, never deleted."""
