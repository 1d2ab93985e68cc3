"""Drives real repositories the way that users and agent clients do."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from smithgit.git import checkout

ROOT = Path(__file__).parent.parent
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")


def need(program):
    """The path of a program that a fresh machine may lack. CI allows no such skip."""
    if path := shutil.which(program):
        return path
    return skip(f"{program} is not installed")


def skip(reason):
    (pytest.fail if os.environ.get("SMITH_TEST_NO_SKIPS") else pytest.skip)(reason)


@dataclass(frozen=True)
class Run:
    status: int
    out: str
    err: str

    def check(self):
        assert self.status == 0, self.out + self.err
        return self

    @property
    def json(self):
        return json.loads(self.out)


@dataclass(frozen=True)
class Repo:
    path: Path

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path.resolve())
        repo.git("init", "--quiet", *options)
        return repo

    @property
    def checkout(self):
        return checkout.holding(str(self.path))

    def run(self, *command, stdin="", env=None):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.path,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        return Run(done.returncode, done.stdout, done.stderr)

    def git(self, *args):
        return self.run("git", *args).check().out.strip()

    def smith(self, *args, **options):
        return self.run("git", "smith", *args, **options)

    def ask(self, *args):
        """The JSON of a command that must succeed."""
        return self.smith(*args, "--json").check().json

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Change"):
        """Commit these files and whatever is staged, with the hooks off."""
        self.write(files)
        if files:
            self.git("add", "--force", "--", *files)
        self.git(*NO_HOOKS, "commit", "--quiet", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def try_commit(self, files, *options):
        """Commit as a person would, through the hooks."""
        self.write(files)
        if files:
            self.git("add", "--", *files)
        return self.run("git", "commit", "-m", "Change", *options)

    def hook(self, event, **fields):
        """Send one client event to the hook, and return its reply, which is {} for silence."""
        payload = {
            "session_id": "s1",
            "prompt_id": "p1",
            "tool_use_id": "t1",
            "cwd": str(self.path),
        }
        request = json.dumps(payload | {"hook_event_name": event} | fields)
        return json.loads(self.run("git-smith-hook", "agent", stdin=request).check().out or "{}")

    def verdict(self, tool, **tool_input):
        """The decision on a tool call ("pass", "ask" or "deny"), and its reason."""
        reply = self.hook("PreToolUse", tool_name=tool, tool_input=tool_input)
        output = reply.get("hookSpecificOutput", {})
        return output.get("permissionDecision", "pass"), output.get("permissionDecisionReason", "")

    def edit(self, name):
        """The decision on an Edit of this path."""
        return self.verdict("Edit", file_path=os.path.join(self.path, name))[0]
