import pytest

from smithgit import sandbox
from smithgit.errors import Refusal
from tests.runs.desk import Desk
from tests.support import skip


@pytest.fixture
def desk(plain, tmp_path):
    """In a clone that was never initialised."""
    try:
        sandbox.require()
    except Refusal as refusal:
        skip(refusal.cause)
    return Desk.create(plain, tmp_path / "desk")
