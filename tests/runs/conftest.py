import pytest

from tests.runs.desk import Desk
from tests.support import need_sandbox


@pytest.fixture
def desk(plain, tmp_path):
    """In a clone that was never initialised."""
    need_sandbox()
    return Desk.create(plain, tmp_path / "desk")
