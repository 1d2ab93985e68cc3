"""`status` and `next`, for a small feature and for 500 tasks after 200 earlier specs."""

import shutil

from tests.benchmarks.harness import Job, compare, wide_repo
from tests.support import PLAN, SPEC, begin


def run(scratch):
    for tasks, earlier in ((5, 0), (500, 200)):
        measure(wide_repo(scratch / str(tasks), 1000), tasks, earlier)


def folder(name, tasks):
    lines = (f"- [ ] T{n:03} Change `src/p0/m{n}.py` (FR-001)\n" for n in range(1, tasks + 1))
    texts = {"spec": SPEC, "plan": PLAN, "tasks": "".join(lines)}
    return {f".specify/specs/{name}/{stage}.md": text for stage, text in texts.items()}


def measure(repo, tasks, earlier):
    for number in range(earlier):
        begin(repo.path, f"old-{number}", "feature", quick=True)
        repo.commit(folder(f"old-{number}", 10))
        repo.git("branch", "--force", "main")
        repo.git("switch", "main")
        repo.git("branch", "--delete", f"old-{number}")
        if number % 20 == 19:
            repo.ask("janitor")
    begin(repo.path, "login", "feature", quick=True)
    if not earlier:
        for command in ("status", "next"):
            compare(
                repo, Job(f"{command}, drafting the spec", ["git", "smith", command], expect="spec")
            )
    repo.commit(folder("login", tasks))
    repo.git("branch", "--force", "main", repo.git("commit-tree", "main^{tree}", "-pmain", "-mOn"))

    def forget():
        shutil.rmtree(repo.path / ".git/smith/cache")

    size = f"{tasks} tasks, {earlier} earlier specs"
    for command in ("status", "next"):
        compare(repo, Job(f"{command}, {size}", ["git", "smith", command], expect="T001"))
    compare(repo, Job(f"next, cold, {size}", ["git", "smith", "next"], before=forget), runs=10)
