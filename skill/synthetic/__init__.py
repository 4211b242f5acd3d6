"""Made-up leagues with planted effects, in the format of the Debate.org corpus. No Django."""
