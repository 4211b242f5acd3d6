"""Runs the three stages on a labelled file, with simulated annotators and the real actions."""
