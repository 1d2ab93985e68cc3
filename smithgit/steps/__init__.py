"""The steps of a workflow, from its start to its finish."""
