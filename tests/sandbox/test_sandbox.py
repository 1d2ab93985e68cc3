"""What a check can and cannot do. Every target here is one that the test set up."""

import re
import shlex
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from smithgit import sandbox
from smithgit.sandbox import bubblewrap, policy, seatbelt
from smithgit.support.errors import Refusal
from tests.support import Repo, need_sandbox


@pytest.fixture
def work(home):
    """A linked worktree, which like its repository lies under HOME."""
    need_sandbox()
    main = Repo.create(home / "main")
    main.commit({"src/app.py": "pass\n"}, "First")
    main.git("worktree", "add", "--quiet", "--detach", home / "it's 100% work")
    return home / "it's 100% work"


def python(code):
    return shlex.join([sys.executable, "-c", code])


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_check_writes_its_workspace_and_reads_git(work, home):
    command = (
        'touch new "$TMPDIR/a" && mkdir -p ~/.cache/tool && git status -s && git log --oneline'
    )
    finished = sandbox.run(f"{command}; exit 4", work, "src", 60, home / "check.log")
    assert finished.status == 4 and "?? new" in finished.tail and "First" in finished.tail
    # The log also has any start that was tried again, as when another test's socket went away.
    assert re.sub(r"\A(bwrap: .*\n)*", "", (home / "check.log").read_text()) == finished.tail
    assert (work / "src/new").exists() and not (home / ".cache").exists()


def test_it_writes_nowhere_else(work, home, tmp_path):
    asset = home / "asset"
    asset.mkdir()
    for target in (tmp_path / "out", home / "out", home / "main/.git/hooks/out", asset / "out"):
        assert sandbox.run(f"touch {target}", work, readable=[asset]).status
        assert not target.exists()
    for workspace in (work, home / "main"):
        for command in ("touch .git", "mv .git moved", "git branch new"):
            assert sandbox.run(command, workspace).status, command


@pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot give a process its own /tmp")
def test_tmp_is_private_and_still_shows_the_hosts_files(work, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as host, socket.socket(socket.AF_UNIX) as server:
        program(Path(host, "check.sh"), f"echo mine >{host}.new && cat {host}.new")
        assert sandbox.run(f"{host}/check.sh", work).tail == "mine\n"
        assert sandbox.run(f"test -e {host}.new", work).status
        assert sandbox.run(f"touch {host}/out", work).status
        assert not Path(f"{host}.new").exists() and not Path(host, "out").exists()

        # What is covered in /tmp is covered in the view that its links lead to.
        Repo(Path(host)).write({"home/diary.txt": "hunter2"})
        monkeypatch.setenv("HOME", f"{host}/home")
        server.bind(f"{host}/socket")
        for folder in (host, bubblewrap.HOST_TMP / Path(host).name):
            command = f"cd {folder} && test -x check.sh -a ! -e home/diary.txt -a ! -S socket"
            assert sandbox.run(command, work).status == 0


def test_a_crowded_tmp_stays_readable(work, tmp_path, monkeypatch):
    monkeypatch.setattr(bubblewrap, "MAX_TMP_ENTRIES", 0)
    program(tmp_path / "check.sh", 'touch "$TMPDIR/new"')
    assert sandbox.run(f"{tmp_path}/check.sh", work).status == 0


def test_it_cannot_repoint_a_submodule(work, plain):
    Repo(work).git("submodule", "add", "--quiet", plain.path, "lib")
    Repo(work / "lib").git("submodule", "add", "--quiet", plain.path, "inner")
    assert sandbox.run("touch lib/inner/.git", work).status
    assert sandbox.run("touch lib/new", work).status == 0
    assert sandbox.run("touch lib/.git", work).status


@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_it_reaches_no_server(work, family):
    with tempfile.TemporaryDirectory() as short, socket.socket(getattr(socket, family)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"{short}/a socket")
        server.listen()
        client = f"from socket import *; socket({family}).connect({server.getsockname()!r})"
        Repo(work).run(sys.executable, "-c", client).check()
        finished = sandbox.run(python(client), work)
    assert finished.status and ("refused" in finished.tail or "not permitted" in finished.tail)


def test_it_sees_no_secret(work, home, monkeypatch):
    monkeypatch.setenv("ODDLY_NAMED", "hunter2")
    names = [".aws/credentials", ".cargo/credentials.toml", "diary.txt", "main/.env"]
    Repo(home).write(dict.fromkeys([*names, ".cargo/bin/cargo"], "hunter2"))
    paths = " ".join(f"{home}/{name} ~/{name}" for name in names)
    finished = sandbox.run(f"env; cat {paths} /proc/*/environ", work)
    assert "PATH=" in finished.tail and "hunter2" not in finished.tail
    assert finished.tail.count("diary.txt") == 2


def test_toolchains_and_scripts_still_run(work, home, tmp_path, monkeypatch):
    Repo(home).run(sys.executable, "-m", "venv", "--without-pip", "envs/one").check()
    Repo(home).write({".rustup/settings.toml": "stable\n", "asset/note": "asset\n"})
    program(home / ".cargo/bin/cargo", "cat ~/.rustup/settings.toml; touch ~/.cargo/.package-cache")
    program(home / "my scripts/check.sh", "echo home")
    program(tmp_path / "check.sh", "echo tmp")
    monkeypatch.setenv("PATH", f"{home}/envs/one/bin:{home}/.cargo/bin", prepend=":")
    command = (
        f"cargo && '{home}/my scripts/check.sh' && {tmp_path}/check.sh && cat {home}/asset/note && "
        "python -c 'import sys, multiprocessing as m; m.Lock(); print(sys.prefix)'"
    )
    finished = sandbox.run(command, work, readable=[home / "asset"])
    assert finished.tail.split() == ["stable", "home", "tmp", "asset", f"{home}/envs/one"]


def test_a_hung_check_times_out(work):
    assert sandbox.run("sleep 60 & sleep 60", work, timeout=0.3).timed_out


def test_no_sandbox_is_a_refusal_and_never_a_failed_check(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(Refusal, match="is missing") as refusal:
        sandbox.require()
    assert refusal.value.hint == sandbox.backend.REMEDY
    program(tmp_path / "bin" / sandbox.backend.PROGRAM, "echo no namespaces >&2; exit 1")
    with pytest.raises(Refusal, match=r"does not work here \(no namespaces\)"):
        sandbox.run("true", tmp_path)


NETSTAT = """Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.9222                 *.*                    LISTEN
udp4       0      0  *.*                    *.*
udp4       0      0  127.0.0.1.53           *.*
"""


@pytest.mark.parametrize(
    ("netstat", "denied"),
    [(("echo", NETSTAT), ["tcp 5432", "tcp 9222", "udp 53"]), (("false",), ["ip *"])],
)
def test_the_macos_profile_denies_the_machines_own_servers(monkeypatch, netstat, denied):
    monkeypatch.setattr(seatbelt, "NETSTAT", netstat)
    after_the_allow = seatbelt.arguments(policy.Policy([], [], [], {}))[1].split(seatbelt.BASE)[1]
    rule = r'\(deny network-outbound \(remote (\w+) "localhost:(.+)"\)\)'
    assert list(map(" ".join, re.findall(rule, after_the_allow))) == denied


def test_the_macos_profile_hides_a_config_only_if_it_holds_a_credential(tmp_path, monkeypatch):
    monkeypatch.setattr(seatbelt, "NETSTAT", ("true",))
    config = tmp_path / "config"
    for line, is_hidden in {
        "extraheader = AUTHORIZATION: basic made-up": True,
        "url = https://me:made-up@example.invalid/a.git": True,
        "url = https://me@example.invalid:8443/a.git": False,
        "url = ssh://git@example.invalid/a.git": False,
    }.items():
        config.write_text(line)
        profile = seatbelt.arguments(policy.Policy([], [], [], {config: tmp_path / "copy"}))[1]
        assert profile.splitlines()[-1].startswith("(deny file-read-data") == is_hidden, line


def test_the_macos_profile_puts_deeper_paths_last_and_holds_no_path(monkeypatch):
    monkeypatch.setattr(seatbelt, "NETSTAT", ("true",))
    home, work = Path("/Users/a"), Path('/Users/a/")work')
    _, profile, *words = seatbelt.arguments(policy.Policy([home], [work / ".git"], [work], {}))
    assert words[1::2] == [f"PATH0={home}", f"PATH1={work}", f"PATH2={work}/.git"]
    assert profile.endswith('(deny file-write* (subpath (param "PATH2")))\n')
    assert "Users" not in profile and profile.count("(") == profile.count(")")


def test_macos_shares_only_what_mktemp_makes_in_the_users_temporary_folder():
    made = ["tmp.Ab3dEf9h", "tmp.Ab3dEf9hK1/src/a.py", "build.Ab3dEf9h"]
    others = [
        "",
        "xcrun_db",
        "smith-501/ab3def9h/own",
        "smith-501/proof-ab3d",
        "com.apple.launchservices",
    ]
    folder = "/private/var/folders/zz/a1b2/T/"
    assert [name for name in made + others if re.match(seatbelt.MKTEMP, folder + name)] == made


def test_a_check_reads_toolchains_of_macos_and_gradle_but_not_their_logins(work, home):
    version = ".gradle/wrapper/dists/gradle-8-bin/abc"
    shown = ["Library/Application Support/fnm/node", f"{version}/gradle-8/lib"]
    hidden = ["Library/Application Support/pypoetry/auth.toml", ".gradle/gradle.properties"]
    others = [f"{version}/gradle-8-bin.zip.lck", ".gradle/caches/modules-2/a.jar"]
    Repo(home).write(dict.fromkeys([*shown, *hidden, *others], "text"))
    steps = [f'cat ~/"{name}"' for name in shown] + [f'! cat "{home}/{name}"' for name in hidden]
    steps += [f"touch ~/{others[0]}", 'cat "$GRADLE_RO_DEP_CACHE/modules-2/a.jar"']
    ended = sandbox.run(" && ".join(steps), work)
    assert ended.status == 0, ended.tail
