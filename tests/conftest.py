"""Every test gets a scratch HOME and a clean environment, and most get a real repository."""

import os
import sys
from pathlib import Path

import pytest

from tests.support import Repo

# What pip needs to reach a package index, for the tests that install the project.
KEPT = (
    "PIP_",
    "SSL_",
    "REQUESTS_",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SMITH_TEST_",
    "PYTEST_",
)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for key in [key for key in os.environ if not key.upper().startswith(KEPT)]:
        monkeypatch.delenv(key)
    home = tmp_path.resolve() / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test Author\nemail = author@example.invalid\n"
        "[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"
        '[protocol "file"]\nallow = always\n'
    )
    settings = {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8"}
    for key, value in (settings | {"GIT_CONFIG_NOSYSTEM": "1", "GIT_EDITOR": "true"}).items():
        monkeypatch.setenv(key, value)
    monkeypatch.chdir(tmp_path)
    return home


@pytest.fixture
def plain(tmp_path):
    """A repository with one commit, in which smithgit has never run."""
    repo = Repo.create(tmp_path / "repo")
    repo.commit({"src/app.py": "print('hello')\n", ".gitignore": "build/\n*.log\n.env\n"})
    return repo


@pytest.fixture
def repo(plain):
    """An initialised repository, idle on main, with the setup files committed."""
    plain.smith("init").check()
    plain.git("add", "--all")
    plain.commit({}, "Set up smithgit")
    return plain
