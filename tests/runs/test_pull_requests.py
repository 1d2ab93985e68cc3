"""`sync` on a protected trunk, through the real gh."""

import pytest

from tests.finishing.conftest import github  # noqa: F401
from tests.finishing.work import host
from tests.support import Repo


@pytest.fixture
def forge(desk, github):  # noqa: F811
    github.protected = True
    github.remote = host(desk.repo)
    return github


def landed(desk, *ids):
    desk.run()
    assert [desk.approve(id) for id in ids] == ["landed"] * len(ids)


def files_of(forge, pull):
    span = f"{pull['base']}...{pull['head']}"
    return forge.remote.git("diff", "--name-only", span, "--", "*.txt").split()


def squash(forge, pull, folder):
    forge.remote.git("clone", "--quiet", ".", folder)
    clone = Repo(folder)
    clone.git("merge", "--squash", f"origin/{pull['head']}")
    clone.commit({}, pull["title"])
    clone.git("push", "--quiet")
    pull |= {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"}


def test_each_ticket_gets_a_pull_request_stacked_only_for_a_dependency(desk, forge, tmp_path):
    one = desk.add("one")
    landed(desk, one)
    two, three = desk.add("two"), desk.add("three", [one])
    landed(desk, two, three)
    trunk = desk.repo.git("rev-parse", "main")
    assert len(desk.sync().pull_requests) == 3
    first, second, third = forge.pulls
    assert [pull["base"] for pull in forge.pulls] == ["main", "main", first["head"]]
    assert [files_of(forge, pull) for pull in forge.pulls] == [
        ["one.txt"],
        ["two.txt"],
        ["three.txt"],
    ]
    assert "AC-1" in first["body"] and desk.repo.git("rev-parse", "main") == trunk
    desk.sync()
    assert len(forge.writes) == 3

    squash(forge, first, tmp_path / "clone")
    second["state"] = "closed"
    desk.sync()
    assert desk.states(one, two, three) == ["done", "failed", "landed"]
    assert third["base"] == "main" and files_of(forge, third) == ["three.txt"]
    assert desk.repo.read("one.txt") == "one\n"
    line = ("diff", "--name-only", "main", "refs/smith/landed", "--", "*.txt")
    assert desk.repo.git(*line) == "three.txt"


def test_an_unprotected_trunk_is_synced_here_and_not_pushed(desk, forge):
    forge.protected = False
    id = desk.add("one")
    landed(desk, id)
    desk.sync()
    assert desk.states(id) == ["done"] and not forge.pulls
    assert forge.remote.git("rev-parse", "main") != desk.repo.git("rev-parse", "main")
