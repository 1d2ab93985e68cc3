from tests.runs.conftest import desk

__all__ = ["desk"]
