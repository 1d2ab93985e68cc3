"""What the setup tests share."""

import os
from pathlib import Path

CODE = {"src/app.py": "print('changed')\n"}


def snapshot(*folders):
    """Every file's bytes and mode, and every symlink, apart from git's data and our own state."""
    found = {}
    for folder in folders:
        for path in Path(folder).rglob("*"):
            parts = path.relative_to(folder).parts
            if parts[0] == ".git" and parts[1:2] not in (("hooks",), ("info",), ("config",)):
                continue
            if path.is_symlink():
                found[path] = os.readlink(path)
            else:
                found[path] = path.is_file() and (path.read_bytes(), path.stat().st_mode)
    return found


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def is_gated(repo):
    """Whether smithgit refuses a commit of code now. Leaves the worktree as it was."""
    name = "gate-probe.py"
    done = repo.try_commit({name: "pass\n"}, "--", name)
    if done.status == 0:
        repo.git("reset", "--quiet", "--soft", "HEAD~")
    repo.git("rm", "--quiet", "--force", name)
    return done.status != 0 and "git smith new" in done.out + done.err


def faults(repo):
    """The doctor's faults, as {check: fix}."""
    done = repo.smith("doctor", "--json")
    found = {
        each["check"]: each["fix"] for each in done.json["findings"] if each["status"] == "fault"
    }
    assert done.status == (1 if found else 0)
    return found


def lose_interpreter(repo):
    """Leave the hooks as they are once the virtual environment has been deleted."""
    python = (repo.path / ".git/smith/hook").read_text().split()[2]
    for name in (".git/smith/hook", ".claude/settings.local.json"):
        repo.write({name: repo.read(name).replace(python, "/nonexistent/bin/python3")})


def add_remote(repo):
    remote = repo.path.parent / "the remote's.git"
    repo.git("init", "--quiet", "--bare", remote)
    repo.git("remote", "add", "origin", remote)
    return remote
