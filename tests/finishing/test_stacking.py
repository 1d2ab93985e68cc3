"""A workflow that was started on another one's branch."""

import pytest

from tests.finishing.work import refused, reviewed
from tests.support import begin


@pytest.fixture
def stacked(plain):
    begin(plain.path, "below")
    plain.commit({"below.py": "1\n"}, "Below\n\nSmith-Workflow: below")
    started = plain.smith("new", "Above", "--kind", "bugfix").check()
    assert "It is built on below" in started.err
    plain.commit({"above.py": "2\n"})
    reviewed(plain)
    return plain


def test_it_waits_for_the_code_below_also_if_that_is_squashed(stacked):
    assert refused(stacked.smith("finish", "--merge"), "built on below")
    squash = stacked.git("commit-tree", "below^{tree}", "-p", "main", "-m", "Squash")
    stacked.git("branch", "--force", "main", squash)
    stacked.ask("finish")
    stacked.ask("janitor")
    stacked.ask("finish", "--merge")


def test_cancelled_code_is_left_behind_by_the_hint(stacked):
    stacked.ask("cancel", "below")
    hint = stacked.smith("finish", "--merge").err.partition("with: ")[2]
    stacked.run(*hint.split()).check()
    reviewed(stacked)
    stacked.ask("finish", "--merge")
    assert stacked.git("ls-files", "above.py", "below.py") == "above.py"


def test_status_tells_what_is_owed_after_a_finish(stacked):
    stacked.git("branch", "--force", "main", "below")
    stacked.ask("finish")
    stacked.git("switch", "main")
    stacked.commit({"above.py": "3\n"})
    stacked.git("switch", "above")
    assert stacked.run("git", "merge", "main").status
    assert "a merge is in progress" in stacked.smith("status").out
    stacked.commit({"above.py": "4\n"})
    assert "the review is stale" in stacked.smith("status").out
