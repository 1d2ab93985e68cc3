"""The model drafts; git decides."""

__version__ = "0.1.0"
