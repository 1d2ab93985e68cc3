"""The server, over HTTP and in a real browser."""

import http.client
import socket
import stat
import subprocess
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from smithgit.dashboard import starting
from smithgit.setup import dashboard_note, registry
from smithgit.tickets import operations
from smithgit.tickets.model import Actor
from smithgit.tickets.operations import Draft
from tests.support import Repo, need

TITLE = "<img src=x> & co"
ESCAPED = "&lt;img src=x&gt; &amp; co"


def propose(repo):
    operations.add(repo.checkout, Actor("model", "claude"), Draft(TITLE))


def start(repo, *options, **env):
    return repo.smith("activity", *options, env=env).check().out.strip()


def request(url, method="GET", path=None, **headers):
    parts = urlsplit(url)
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(http.client.HTTPConnection(parts.netloc, timeout=30)) as connection:
        connection.request(method, path or parts.path, headers=named)
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read().decode()


def test_it_serves_the_page_to_its_user_alone_until_uninstall(repo):
    url = start(repo)
    status, headers, _ = request(url)
    assert (status, urlsplit(url).hostname) == (200, "127.0.0.1")
    assert headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert request(url, If_None_Match=headers["ETag"])[::2] == (304, "")
    propose(repo)
    assert ESCAPED in request(url, If_None_Match=headers["ETag"])[2]

    token = urlsplit(url).path
    for path in ("/", token[:-2], f"{token}x", f"{token}../dashboard.json", "/%ff"):
        assert request(url, path=path)[0] == 403
    for host in ("example.invalid", "localhost.example.invalid", "127.0.0.1@example.invalid", ""):
        assert request(url, Host=host)[0] == 403
    assert request(url, Host="localhost:9000")[0] == 200
    assert {request(url, method)[0] for method in ("POST", "PUT", "DELETE", "OPTIONS")} == {501}
    for path in (dashboard_note.path(), dashboard_note.doorway()):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600

    assert start(repo) == url == repo.ask("activity", "status")["url"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = repo.smith("activity", "--port", taken.getsockname()[1])
    assert (refused.status, "in use" in refused.err, request(url)[0]) == (1, True, 200)

    with dashboard_note.path().open() as note:
        repo.smith("uninstall").check()
        assert not dashboard_note._is_held(note.fileno())
    assert not registry.folder().exists()


def test_a_killed_server_is_not_running_and_a_newer_version_takes_over(home, monkeypatch):
    outside = Repo(home)
    command = ["git-smith", "activity", "--foreground"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            assert "No project yet" in request(url)[2]
            monkeypatch.setattr(starting, "__version__", "999")
            monkeypatch.setattr(starting, "_detach", lambda *_: None)  # as if killed at once
            successor = starting.in_background(urlsplit(url).port)
            assert server.wait(30) == 0
        finally:
            server.kill()
    assert (successor.port, successor.url != url) == (urlsplit(url).port, True)
    assert dashboard_note.path().exists() and not dashboard_note.running()
    assert outside.ask("activity", "stop") == {"stopped": False}
    assert not registry.folder().exists()


@pytest.mark.parametrize("words", ["stop --port 80", "--json --foreground", "--port 0", "begin"])
def test_misuse_is_one_line(home, words):
    run = Repo(home).smith("activity", *words.split())
    assert (run.status, run.err.count("\n"), registry.folder().exists()) == (2, 1, False)


def browse(url, profile):
    """The page once its scripts have run. Chromium logs each breach of a policy to its console."""
    options = """
        --headless --no-sandbox --disable-gpu --disable-background-networking --no-proxy-server
        --enable-logging=stderr --virtual-time-budget=3000 --dump-dom
        """.split()
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    command = [need("chromium"), *options, offline, f"--user-data-dir={profile}", url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert ":CONSOLE" not in done.stderr
    return done.stdout


def test_a_browser_shows_the_dashboard_and_a_report(repo, tmp_path):
    need("chromium")
    propose(repo)
    repo.write({"opener": f'#!/bin/sh\necho "$1" >{tmp_path}/draft; mv {tmp_path}/draft $0.got'})
    (opener := repo.path / "opener").chmod(0o755)
    url = start(repo, BROWSER=str(opener))
    deadline = time.monotonic() + 30
    while not (repo.path / "opener.got").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    opened = repo.read("opener.got").strip()
    assert urlsplit(url).path not in opened

    page = browse(opened, tmp_path / "profile")
    assert '<body class="live">' in page and ESCAPED in page and "<title>(1) " in page
    assert repo.ask("activity", "stop") == {"stopped": True}

    repo.smith("report", "-o", "report.html").check()
    assert '<dl class="figures">' in browse(f"file://{repo.path}/report.html", tmp_path / "profile")
