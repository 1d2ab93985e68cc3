"""A two-task feature, built with or without trailers, and the ways in which it gets merged."""

from tests.support import NO_HOOKS, PLAN, Repo, begin

SPEC = """# Add login
## Requirements
- **FR-001**: Users sign in with a password.
- **FR-002**: Users sign out.
## Acceptance
- **AC-1** (FR-001): A wrong password signs nobody in.
- **AC-2** (FR-002): Signing out ends the session.
"""
TASKS = """- [ ] T001 Add signing in to `src/app.py` (FR-001)
- [ ] T002 Add signing out to `src/app.py` (FR-002)
"""
APP = "".join(f"setting_number_{n} = {n}\n" for n in range(12))
SIGN_IN = "def sign_in(user):\n    check_the_password(user)\n    return True\n"
SIGN_OUT = "def sign_out(user):\n    drop_the_session(user)\n    return True\n"


def project(path):
    repo = Repo.create(path)
    repo.commit({"src/app.py": APP}, "Begin")
    return repo


def message(subject, workflow=None, **stamps):
    footer = [f"Smith-{key.title()}: {value}" for key, value in stamps.items()]
    return "\n".join([subject, "", f"Smith-Workflow: {workflow}", *footer]) if workflow else subject


def write_artifacts(repo, folder, workflow):
    for name, text in {"spec": SPEC, "plan": PLAN, "tasks": TASKS}.items():
        repo.commit({f"{folder}/{name}.md": text}, message(f"Write {name}", workflow, phase=name))


def do_task(repo, folder, task, files, workflow, **stamps):
    ticked = repo.read(f"{folder}/tasks.md").replace(f"[ ] {task}", f"[x] {task}")
    text = message(f"Do {task}", workflow, task=task, **stamps)
    return repo.commit(files | {f"{folder}/tasks.md": ticked}, text)


def start(repo, name="login", stamped=True):
    """Returns the spec folder, with all three artifacts committed."""
    begin(repo.path, name, "feature", quick=True)
    folder = repo.git("ls-files", "--others", ".specify").removesuffix("/spec.md")
    write_artifacts(repo, folder, name if stamped else None)
    return folder


def build(repo, name="login", stamped=True):
    folder = start(repo, name, stamped)
    for task, code in (("T001", SIGN_IN), ("T002", SIGN_OUT)):
        files = {"src/app.py": repo.read("src/app.py") + code}
        do_task(repo, folder, task, files, name if stamped else None)
    return folder


def on_trunk(repo, files, subject="Trunk work"):
    """A commit on main, where None deletes a file. Then back to the branch."""
    branch = repo.git("branch", "--show-current")
    repo.git("switch", "main")
    for name in (name for name, text in files.items() if text is None):
        repo.git("rm", name)
    repo.commit({name: text for name, text in files.items() if text is not None}, subject)
    repo.git("switch", branch)


def merge(repo, how, name="login"):
    if how == "rebased fast-forward":
        repo.git(*NO_HOOKS, "rebase", "main")
    repo.git("switch", "main")
    if how == "rebase":
        repo.git(*NO_HOOKS, "cherry-pick", f"main..{name}")
    elif how == "squash":
        repo.git(*NO_HOOKS, "merge", "--squash", name)
        repo.commit({}, "Merge a pull request")
    else:
        repo.git(*NO_HOOKS, "merge", "--no-ff" if how == "merge" else "--ff-only", name)


def forget(repo, name="login"):
    """Leaves the branch's commits to the records alone."""
    repo.git("branch", "-D", name)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")


def clone(repo, *options):
    path = repo.path.with_name("clone")
    repo.git("clone", "--quiet", *options, repo.path.as_uri(), path)
    return Repo(path)
