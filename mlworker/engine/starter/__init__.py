"""The starter: what the default model knows of the four default questions before any label.

examples/   model-written, model-labelled propositions
model/      what was learnt from them, and how it scores on real text
"""
