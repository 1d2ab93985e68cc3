"""Database clients, and the statements in their arguments or input that erase a whole table."""

from __future__ import annotations

import os
import re

from smithgit.shell import effects
from smithgit.shell.call import Call
from smithgit.shell.programs.roles import read_unknown
from smithgit.shell.text import known, plain

IN_A_FILE = ("sqlite3", "duckdb")
STRINGS = r"""'[^']*+'?|"[^"]*+"?"""
INERT = rf"{STRINGS}|--[^\n]*+|/\*.*?(?:\*/|\Z)"  # strings, quoted names, comments
ERASES = r"\s*(DROP\s+(?:TABLE|DATABASE|SCHEMA)|TRUNCATE(?=[\s`])|DELETE\s+FROM)\b"
REDIS_ERASES = r"\s*(FLUSHALL|FLUSHDB)\b"
MONGO_ERASES = r"\.(dropDatabase\(\)|drop\(\)|deleteMany\(\{\}\))"


def read_sql(call: Call) -> str:
    if call.name == "dropdb":
        call.shell.reading.add(effects.ERASE_DATA, call.name, "DROP DATABASE")
    elif _holds_data(call):
        for text in _given(call):
            for statement in re.sub(INERT, " ", text, flags=re.S).upper().split(";"):
                erases = re.match(ERASES, statement)
                if erases and not re.search(r"\bWHERE\b", statement):
                    words = " ".join(erases[1].split())
                    call.shell.reading.add(effects.ERASE_DATA, call.name, words)
    return read_unknown(call)


def read_redis(call: Call) -> str:
    for line in call.operands[:1] or plain(call.shell.stdin).splitlines():
        if erases := re.match(REDIS_ERASES, line.upper()):
            call.shell.reading.add(effects.ERASE_DATA, call.name, erases[1])
    return read_unknown(call)


def read_mongo(call: Call) -> str:
    for text in _given(call):
        if erases := re.search(MONGO_ERASES, re.sub(STRINGS, "''", text)):
            call.shell.reading.add(effects.ERASE_DATA, call.name, erases[1])
    return read_unknown(call)


def _given(call: Call) -> list[str]:
    """Every text that could hold a statement."""
    values = (value for _, value in call.args.options)
    return [plain(text) for text in (*call.args.operands, *values, call.shell.stdin)]


def _holds_data(call: Call) -> bool:
    """A database in memory, or in a file that is not there yet, has nothing to lose."""
    if call.name not in IN_A_FILE or call.shell.reading.elsewhere:
        return True
    return any(not known(word) or os.path.isfile(call.path(word) or "") for word in call.operands)
