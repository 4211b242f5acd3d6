"""Prompts, replies and sending. Only `client` loads the openai package, which takes a second."""
