"""Tournaments as Tabroom gives them: a file for each round, and an entry list."""
