"""LLMs as machines. `exchange/` talks to a server and knows nothing of Django."""
