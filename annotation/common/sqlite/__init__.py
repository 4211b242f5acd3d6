"""A database backend: Django's own for SQLite, with a queue for its write lock."""
