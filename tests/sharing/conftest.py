import pytest

from tests.runs.desk import Desk
from tests.sharing.hub import Hub
from tests.support import need_sandbox


@pytest.fixture
def hub(plain, tmp_path):
    return Hub.create(plain, tmp_path)


@pytest.fixture
def ada(hub, plain):
    return plain


@pytest.fixture
def bob(hub):
    """A fresh clone that was never initialised."""
    return hub.clone("bob")


@pytest.fixture
def desk(hub, ada, tmp_path):
    need_sandbox()
    desk = Desk.create(ada, tmp_path / "desk")
    desk.configure(limits={"lease": {"time": "2s"}})
    ada.git("push", "--quiet")
    return desk
