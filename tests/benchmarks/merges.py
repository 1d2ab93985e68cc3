"""Merge detection for 200 branches on a trunk of 20,000 commits."""

import shutil

from tests.benchmarks.harness import Job, compare, hook
from tests.cases import merge_scenarios as cases
from tests.support import Repo, begin


def run(scratch):
    big = cases.big_repo(scratch)
    cases.mark_branches(big, begin)
    repo = Repo(big.path)
    repo.ask("init")
    assert {each["branch"]: each["state"] for each in repo.ask("list")} == big.expected

    def forget():
        shutil.rmtree(repo.path / ".git/smith/cache", ignore_errors=True)

    loop = 'for branch; do git cherry main "$branch"; done'
    cherry = Job("git cherry for each branch", ["sh", "-c", loop, "sh", *big.expected])
    compare(repo, Job("list, cold", ["git", "smith", "list"], before=forget), cherry, runs=3)
    repo.ask("janitor")
    compare(repo, hook(repo, "Stop, nothing changed, 50 open workflows", "Stop"))
