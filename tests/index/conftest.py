import pytest

from tests.index.helpers import SHOP


@pytest.fixture
def shop(plain):
    plain.commit(SHOP, "Start")
    return plain
