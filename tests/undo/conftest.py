import pytest

from tests.undo.helpers import Agent


@pytest.fixture
def repo(plain):
    """Initialised as far as the agent's hooks look, which spares each test a run of `init`."""
    plain.write({".git/smith/initialised": ""})
    return plain


@pytest.fixture
def agent(repo):
    return Agent(repo)
