"""Database clients, and the statements in their arguments or input that erase a whole table."""

from __future__ import annotations

import os
import re

from smithgit.shell import effects
from smithgit.shell.call import Call
from smithgit.shell.programs.roles import read_unknown
from smithgit.shell.text import known, plain

IN_A_FILE = ("sqlite3", "duckdb")
INERT = r"""'[^']*+'?|"[^"]*+"?|--[^\n]*+|/\*.*?(?:\*/|\Z)"""  # strings, quoted names, comments
ERASES = r"\s*(DROP\s+(?:TABLE|DATABASE|SCHEMA)|TRUNCATE(?=[\s`])|DELETE\s+FROM)\b"


def read_sql(call: Call) -> str:
    if call.name == "dropdb":
        call.shell.reading.add(effects.ERASE_DATA, call.name, "DROP DATABASE")
    elif _holds_data(call):
        texts = [*call.args.operands, *(value for _, value in call.args.options), call.shell.stdin]
        for text in texts:
            for statement in re.sub(INERT, " ", plain(text), flags=re.S).upper().split(";"):
                erases = re.match(ERASES, statement)
                if erases and not re.search(r"\bWHERE\b", statement):
                    words = " ".join(erases[1].split())
                    call.shell.reading.add(effects.ERASE_DATA, call.name, words)
    return read_unknown(call)


def _holds_data(call: Call) -> bool:
    """A database in memory, or in a file that is not there yet, has nothing to lose."""
    if call.name not in IN_A_FILE or call.shell.reading.elsewhere:
        return True
    return any(not known(word) or os.path.isfile(call.path(word) or "") for word in call.operands)
