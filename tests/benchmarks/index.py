"""Indexing and `navigate`: `python -m tests.benchmarks index`.

SMITH_TEST_INDEX may name repositories, separated as in PATH, to measure clones of. Otherwise the
trees are generated: one as large as Django's source, and one ten times that.
"""

import itertools
import os
import random
import shutil
import time

from tests.benchmarks.harness import Job, compare
from tests.support import Repo, begin

TASK = "Fix the cache key of a query with an empty field name"
WORDS = "cache key query field name empty model view form value error table user path item".split()


def run(scratch):
    sources = list(filter(None, os.environ.get("SMITH_TEST_INDEX", "").split(os.pathsep)))
    scratch.mkdir()
    for number, source in enumerate(sources):
        Repo(scratch).git("clone", "--quiet", source, number)
        measure(Repo(scratch / str(number)), os.path.basename(source.rstrip("/")))
    for files in () if sources else (900, 9000):
        measure(generated(scratch / str(files), files), "generated")


def generated(path, files):
    """Modules of about 6 KB that import one another, after 2,000 commits."""
    rng = random.Random(files)
    words = WORDS + ["".join(rng.choices("aeioubcdfgklmnprst", k=6)) for _ in range(5000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(5, len(words) + 5)))

    def phrase(count, glue):
        return glue.join(rng.choices(words, cum_weights=weights, k=count))

    def module(number):
        other = rng.randrange(files)
        functions = "".join(
            f"def {phrase(2, '_')}(a):\n    # {phrase(20, ' ')}\n    return a.{phrase(12, '.')}()\n"
            for _ in range(25)
        )
        text = f"from p{other // 30} import m{other}\n{functions}"
        return f"M 100644 inline p{number // 30}/m{number}.py\ndata <<END\n{text}END\n"

    def commit(numbers):
        header = "commit refs/heads/main\ncommitter A <a@example.invalid> 0 +0000\n"
        return f"{header}data <<END\n{phrase(6, ' ')}\nEND\n{''.join(map(module, numbers))}"

    repo = Repo.create(path)
    stream = [commit(range(files)), *(commit(rng.sample(range(files), 2)) for _ in range(2000))]
    repo.run("git", "fast-import", "--quiet", stdin="".join(stream)).check()
    repo.git("reset", "--hard")
    return repo


def measure(repo, name):
    time.sleep(1)  # files as young as git's index would be read again by every command
    repo.git("status")
    name = f"{name}, {repo.ask('index')['files']} files"
    index, navigate = ["git", "smith", "index"], ["git", "smith", "navigate", TASK]
    edited, edits = repo.ask("navigate", TASK)["must"][0]["path"], itertools.count()

    def forget():
        shutil.rmtree(repo.path / ".git/smith")

    def edit():
        repo.write({edited: f"{repo.read(edited)}\nedit = {next(edits)}\n"})

    compare(repo, Job(f"index, cold, {name}", index, expect="indexed", before=forget), runs=3)
    compare(repo, Job(f"index, unchanged, {name}", index, expect="0 were new"), runs=10)
    compare(repo, Job(f"navigate, {name}", navigate, expect="Must Read"), runs=10)
    after_edit = Job(f"navigate after an edit, {name}", navigate, expect="Must Read", before=edit)
    compare(repo, after_edit, runs=10)
    repo.git("restore", edited)
    repo.ask("init")
    repo.git("add", "--all")
    repo.commit({})
    begin(repo.path, "empty-cache-key")
    repo.ask("index")
    compare(repo, Job(f"next, {name}", ["git", "smith", "next"], expect="empty-cache-key"), runs=10)
