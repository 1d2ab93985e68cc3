"""Hands a workflow over: to a pull request, to its target, or to issues."""
