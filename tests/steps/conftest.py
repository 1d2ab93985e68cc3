import pytest

from tests.steps.login import FOLDER, SPEC, TASKS
from tests.support import PLAN, begin


@pytest.fixture
def building(repo):
    """A feature without approvals, whose tasks are all still to do."""
    begin(repo.path, "login", "feature", quick=True)
    repo.commit({f"{FOLDER}/spec.md": SPEC, f"{FOLDER}/plan.md": PLAN, f"{FOLDER}/tasks.md": TASKS})
    return repo
