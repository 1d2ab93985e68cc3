import pytest

from tests.finishing.github import ENV, serving
from tests.finishing.work import host
from tests.support import need


@pytest.fixture
def github(home, monkeypatch):
    need("gh")
    for key, value in ENV.items():
        monkeypatch.setenv(key, value)
    with serving(home) as server:
        yield server


@pytest.fixture
def hosted(plain, github):
    host(plain)
    return plain
