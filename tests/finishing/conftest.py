import tempfile
import threading

import pytest

from tests.finishing.github import TOKEN, GitHub
from tests.finishing.work import host
from tests.support import need


@pytest.fixture
def github(home, monkeypatch):
    """The mock. gh sends all its requests to the socket, and git may only use local folders."""
    need("gh")
    # A socket's path has room for about a hundred bytes, which pytest's folders can exceed.
    with tempfile.TemporaryDirectory() as folder, GitHub(f"{folder}/api") as server:
        settings = home / ".config/gh/config.yml"
        settings.parent.mkdir(parents=True)
        settings.write_text(f'version: "1"\nhttp_unix_socket: {folder}/api\n')
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        monkeypatch.setenv("GH_TELEMETRY", "0")
        monkeypatch.setenv("GH_NO_UPDATE_NOTIFIER", "1")
        monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hosted(plain, github):
    host(plain)
    return plain
