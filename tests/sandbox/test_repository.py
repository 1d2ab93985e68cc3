"""A check can use git on the project, and finds none of our records by name."""

import sys
from pathlib import Path

import pytest

from smithgit import proof, sandbox
from smithgit.git import siblings
from smithgit.sandbox import bubblewrap, policy, seatbelt
from smithgit.store.records import Collection
from smithgit.support import files
from tests.support import Repo, need, need_reftable, need_sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot replace a file")

ORDINARY = """
    git describe --tags --dirty; git ls-files; git status --short; git branch --show-current
    git log --format=%s%d; git diff --stat origin/HEAD; git symbolic-ref refs/remotes/origin/HEAD
"""
HOOKS = """\
repos:
  - repo: local
    hooks: [{id: show, name: show, entry: cat, language: system, files: py$, verbose: true}]
"""


@pytest.fixture(params=["files", "reftable"])
def main(request, tmp_path, monkeypatch):
    """Outside HOME, which is hidden anyway. It has a packed record, a loose one and a log."""
    need_sandbox()
    options = ["--ref-format=reftable"] if request.param == "reftable" else []
    if options:
        need_reftable(monkeypatch)
    main = Repo.create(tmp_path / "main", *options)
    main.git("config", "core.logAllRefUpdates", "always")
    main.commit({"app.py": "the_code\n", ".pre-commit-config.yaml": HOOKS}, "First")
    main.git("tag", "--annotate", "v1", "--message", "One")
    main.git("update-ref", "refs/remotes/origin/main", "HEAD")
    main.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    tickets = Collection(main.checkout, "tickets")
    tickets.create("t-hunter2", {"note": "hunter2"}, "Add")
    main.git("gc", "--quiet")
    main.git("fetch", "--quiet", ".", "refs/smith/tickets/t-hunter2")
    tickets.create("t-loose-hunter2", {"note": "hunter2"}, "Add")
    main.commit({"more.txt": "more\n"}, "Second")
    for name in ("work", "other"):
        main.git("worktree", "add", "--quiet", "-b", name, tmp_path / name)
    for each in main.checkout.worktrees():
        files.replace(f"{each.git_dir}/smith/sessions/log", b"hunter2")
    return main


@pytest.mark.parametrize("name", ["main", "work"])
def test_git_answers_as_outside_and_names_no_record(main, name):
    work = Repo(main.path.with_name(name))
    work.write({"app.py": "changed\n"})
    expected = work.run("sh", "-ec", ORDINARY).check().out
    assert sandbox.run(f"set -e; {ORDINARY}", work.path).tail == expected

    places = [main.path / ".git"]
    if main.path.is_relative_to(bubblewrap.TMP):
        places.append(bubblewrap.HOST_TMP / places[0].relative_to(bubblewrap.TMP))
    search = "git for-each-ref; git log --all --reflog -p"
    search += "".join(f"; grep -rs hunter2 {each}; find {each} -name *hunter2" for each in places)
    assert work.run("sh", "-c", search).out.count("hunter2") > 4
    found = sandbox.run(search, work.path).tail
    assert "refs/tags/v1" in found and "hunter2" not in found and "fatal" not in found


def test_pre_commit_runs(main):
    need("pre-commit")
    finished = sandbox.run("pre-commit run --all-files", main.path.with_name("work"))
    assert finished.status == 0 and "the_code" in finished.tail


def test_the_macos_profile_hides_the_loose_records():
    git = Path("/a/.git")
    rules = policy.Policy([git], [], [], {git / "refs": Path("/spare/refs")})
    _, profile, *words = seatbelt.arguments(rules)
    assert words[1::2] == [f"PATH0={git}", f"PATH1={git}/refs", f"PATH2={git}/refs/smith"]
    assert profile.endswith('(deny file-read-data (subpath (param "PATH2")))\n')


def alike(repo, command):
    """Inside goes first, since outside git would refresh the index for it."""
    need_sandbox()
    inside = sandbox.run(f"set -e; {command}", repo.path)
    assert inside.tail == repo.run("sh", "-ec", command).check().out
    assert inside.status == 0


def test_lfs_files_are_compared_and_read(plain):
    need("git-lfs")
    plain.git("lfs", "install", "--skip-repo")
    plain.commit({".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "big\n"})
    alike(plain, "touch -t 200101010000 big.bin; git status -s; git archive HEAD | tar xO big.bin")
    assert sandbox.run("touch .git/lfs/objects/new", plain.path).status
    sandbox.run("touch .git/lfs/new", plain.path)
    assert not (plain.path / ".git/lfs/new").exists()


def test_objects_are_borrowed_along_a_chain(plain, home):
    plain.git("clone", "--quiet", ".", home / "a")
    for lender, borrower in ("ab", "bc"):
        plain.git("clone", "--quiet", "--shared", home / lender, home / borrower)
    alike(Repo(home / "c"), "git log --format=%s; git status --short")


def test_a_worktree_inside_a_bare_repository_does_not_see_its_neighbours(plain, home):
    bare = Repo(home / "project.git")
    plain.git("clone", "--quiet", "--bare", ".", bare.path)
    for name in ("fix/mine", "fix/other", "third"):
        bare.git("worktree", "add", "--quiet", name)
        bare.write({f"{name}/.env": name})
    mine = Repo(bare.path / "fix/mine")
    alike(mine, "touch new; git log --format=%s; git status --short")
    assert sandbox.run("cat .env ../*/.env ../../*/.env 2>&-", mine.path).tail == "fix/mine" * 2


def in_a_clean_copy(repo, command):
    """What the command prints."""
    check, options = proof.Check(f"{command}; false"), proof.Options(sandboxed=True)
    return proof.run_check(repo.checkout, "HEAD", "HEAD", check, options).result.output


def test_a_clean_copy_reads_borrowed_objects_and_lfs_files(plain, home):
    need("git-lfs")
    plain.git("clone", "--quiet", ".", home / "lender")
    plain.git("clone", "--quiet", "--shared", home / "lender", home / "borrower")
    repo = Repo(home / "borrower")
    repo.git("lfs", "install", "--skip-repo")
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "big.bin": "big\n"})
    command = "git cat-file --filters HEAD:big.bin; git show HEAD~:src/app.py"
    expected = f"big\n{repo.git('show', 'HEAD~:src/app.py')}"
    assert in_a_clean_copy(repo, command).strip() == expected


@pytest.mark.parametrize("folder", ["elsewhere", "code/a", "code"])
def test_a_search_path_does_not_expose_a_clone_under_home(home, monkeypatch, folder):
    repo = Repo.create(home / "code/a")
    repo.commit({"bin/tool": "tool", "lib/part": ""})
    repo.write({".env": "hunter2"})
    repo.git("config", "http.extraHeader", "hunter2")
    repo.git("worktree", "add", "--quiet", "--detach", home / "work")
    monkeypatch.setenv("PATH", f"{repo.path}/bin", prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(home / folder))
    look = f"echo looked; cat {repo.path}/{{.env,.git/config,bin/tool}}"
    command = f"bash -c '{look}'"
    for seen in (sandbox.run(command, home / "work").tail, in_a_clean_copy(repo, command)):
        assert "looked" in seen and "hunter2" not in seen
    assert sandbox.run(command, home / "work").tail.endswith("tool")


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_worktree_that_joins_the_pool_during_a_check_is_hidden(plain, tmp_path, is_bare):
    if is_bare:
        plain.git("clone", "--quiet", "--bare", ".", tmp_path / "bare.git")
        Repo(tmp_path / "bare.git").git("worktree", "add", "--quiet", tmp_path / "main", "main")
        plain = Repo(tmp_path / "main")
    pool = siblings.pool(plain.checkout)
    plain.git("worktree", "add", "--quiet", "--detach", pool / "1")

    def add_another(_pid):
        if (pool / "1/started").exists() and not (pool / "2").exists():
            plain.git("worktree", "add", "--quiet", "--detach", pool / "2")
            Repo(pool).write({"2/.env": "hunter2", "1/go": "went"})
        return False

    command = "touch started; until test -s go; do sleep 0.05; done; cat go ../2/.env 2>&-"
    assert sandbox.run(command, pool / "1", timeout=60, must_stop=add_another).tail == "went"


def test_the_users_git_settings_come_without_credentials(plain):
    plain.git("config", "--global", "user.name", 'Ada "#1" \\ Lovelace')
    plain.git("config", "--global", "http.extraHeader", "hunter2")
    start = 'cd "$(mktemp -d "$HOME/XXXXXX")"; git init -q; git commit -q --allow-empty -m First'
    alike(plain, f"{start}; git log --format=%an%d")
    assert "hunter2" not in sandbox.run("git config --list", plain.path).tail


def test_no_token_of_any_config_is_in_sight(main, tmp_path, monkeypatch):
    work, library = Repo(main.path.with_name("work")), Repo.create(tmp_path / "library")
    library.commit({"lib.txt": "lib\n"}, "Library")
    work.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.path, "lib")
    header, url = "[http]\nextraHeader = s3cret\n", "https://ada:s3cret@example.org/a?key=s3cret"
    outside = {tmp_path / name: header for name in ("included", "idle", "global", "deep")}
    outside[tmp_path / "idle"] += "[include]\npath = deep\n"
    outside[tmp_path / "the store"] = url
    main.write(outside | {".env": "s3cret", ".git/credentials": url, ".git/hooks/tell": "s3cret"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "global"))
    for key, value in {
        "http.https://example.org/.extraheader": "AUTHORIZATION: basic s3cret",
        "remote.origin.url": url,
        f"url.{url}.insteadOf": "short:",
        "include.path": tmp_path / "included",
        "includeIf.onbranch:never.path": tmp_path / "idle",
        "credential.helper": f"store --file '{tmp_path}/the store'",
        "extensions.worktreeConfig": "true",
    }.items():
        main.git("config", key, value)
    work.git("config", "--worktree", "http.extraHeader", "s3cret")
    work.git("-C", "lib", "config", "remote.origin.url", url)
    places = [tmp_path]
    if tmp_path.is_relative_to(bubblewrap.TMP):
        places.append(bubblewrap.HOST_TMP / tmp_path.relative_to(bubblewrap.TMP))
    search = f"grep -rs s3cret {' '.join(map(str, places))}; git config -l; git -C lib config -l"
    assert work.run("sh", "-c", search).out.count("s3cret") > 15
    found = sandbox.run(search, work.path).tail
    assert "s3cret" not in found and found.count("url=https://example.org/a\n") == 2
    alike(work, "git status --short; git submodule status; git -C lib log --format=%s")


def test_pre_commit_finds_its_installed_hooks_and_no_patch(plain, home):
    need_sandbox()
    hooks = Repo.create(home / "hooks")
    manifest = "[{id: show, name: show, entry: cat, language: system, files: py$, verbose: true}]"
    entry = f"{{repo: {hooks.path}, rev: '{hooks.commit({'.pre-commit-hooks.yaml': manifest})}'"
    plain.commit({".pre-commit-config.yaml": f"repos: [{entry}, hooks: [{{id: show}}]}}]"})
    plain.run(need("pre-commit"), "install-hooks").check()
    plain.write({home / ".cache/pre-commit/patch1-1": "hunter2"})
    finished = sandbox.run("cat ~/.cache/pre-commit/patch*; pre-commit run -a", plain.path)
    assert finished.status == 0 and "hello" in finished.tail and "hunter2" not in finished.tail
