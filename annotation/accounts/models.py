import hashlib

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    """An account. `is_superuser` marks a site admin. Accounts are deactivated, never deleted."""


def digest_of(secret: str) -> str:
    """A fast hash is enough: these secrets are long and random, unlike passwords."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    """A person's key to the API. The secret is shown once, and only its hash is kept."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    # The secret's last characters, by which its owner can tell tokens apart.
    ending = models.CharField(max_length=4)
    created_at = models.DateTimeField(auto_now_add=True)
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class CacheEntry(models.Model):
    """The table of Django's database cache, where all web processes count wrong passwords."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.cache_key
