"""The sample project. A language model wrote and labelled `propositions.csv`."""
