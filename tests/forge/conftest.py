import json
import os
import tempfile
from pathlib import Path

import pytest

from smithgit.cli import main
from tests.support import Repo, Run, need


class Forge:
    """Runs `git smith forge` in this process, which is quicker than the command."""

    def __init__(self, repo, capsys):
        self.repo, self._capsys = repo, capsys

    def __call__(self, *args):
        os.chdir(self.repo.path)
        status = main.run(["forge", *map(str, args)])
        return Run(status, *self._capsys.readouterr())

    def ask(self, *args):
        return json.loads(self(*args, "--json").check().out)

    def draft(self, files):
        """Writes the files outside the repository, and returns the path of the first."""
        folder = Repo(Path(tempfile.mkdtemp(dir=self.repo.path.parent)))
        folder.write(files)
        return folder.path / next(iter(files))

    def add(self, files, *options):
        return self("add", self.draft(files), *options)

    def states(self):
        return {each["name"]: each["flag"] or each["state"] for each in self.ask("list")}

    def refuses(self, files, status, *words):
        """One line that holds the words, and no trace of the creation."""
        before = self.repo.git("status", "--porcelain", "-uall"), self.states()
        run = self.add(files, "--deploy")
        assert (run.status, run.err.count("\n")) == (status, 1), run.err
        assert all(word in run.err for word in words), run.err
        assert (self.repo.git("status", "--porcelain", "-uall"), self.states()) == before


@pytest.fixture(autouse=True)
def no_engine(home, monkeypatch):
    """No test reaches a container engine of the developer's."""
    monkeypatch.setenv("DOCKER_HOST", f"unix://{home}/none.sock")
    monkeypatch.setenv("CONTAINER_HOST", f"unix://{home}/none.sock")


@pytest.fixture
def forge(plain, capsys):
    need("bwrap")
    return Forge(plain, capsys)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a shell script on PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")

    def install(name, body):
        path = tmp_path / "bin" / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return install
