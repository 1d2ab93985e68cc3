import pytest

from tests.support import Repo


@pytest.fixture
def me(home):
    """HOME, as a place to run commands outside any repository."""
    return Repo(home)
