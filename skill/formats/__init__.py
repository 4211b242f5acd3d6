"""Debates in files: typed records in and out. No Django."""
