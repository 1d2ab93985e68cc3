"""Finds the files that git calls clean although their bytes are not their blob's.

Line-ending rules and clean filters make such files, and assume-unchanged and skip-worktree hide
them. The answer is kept until the index changes: git lists a file whose size has moved since.
"""

from __future__ import annotations

import os
import stat
import time

from smithgit import cache, files
from smithgit.git.checkout import Checkout
from smithgit.git.ids import blob_id
from smithgit.undo import states

TYPE_CHECKING = False
if TYPE_CHECKING:
    from smithgit.undo.states import Stamp

    Survey = dict[str, tuple[str, Stamp, int]]  # each path's blob, stamp and form

UNCONVERTED = ":(exclude,attr:!text !eol !crlf !filter !ident !working-tree-encoding)"
SETTINGS = r"^core\.(autocrlf|attributesfile)$"
MAX_MODES = 5000  # tracked files; past this, a look at each would cost more than the snapshot
PLAIN, CRLF, RAW = range(3)  # its blob; its blob with CRLF line ends; anything else


def find(checkout: Checkout) -> tuple[list[str], bytes, dict[str, int]]:
    """The paths that need a raw copy; NUL-joined, those that are just their blob with CRLF; and
    the permissions that a checkout would not give back."""
    key = states.stamp_at(f"{checkout.git_dir}/index")
    raw, crlf, tracked = cache.memo(checkout, "survey", key, lambda: _survey(checkout))
    return raw, crlf, _unusual_modes(checkout, tracked)


def _unusual_modes(checkout: Checkout, tracked: list[str]) -> dict[str, int]:
    """Looks every time, since a chmod leaves the index as it was."""
    usual = states.checkout_modes().values()
    found = {}
    for path in tracked:
        try:
            mode = os.lstat(f"{checkout.root}/{path}").st_mode
        except OSError:
            continue
        if stat.S_ISREG(mode) and mode not in usual:
            found[path] = mode
    return found


def _survey(checkout: Checkout) -> tuple[list[str], bytes, list[str]]:
    listing = b"\0" + checkout.git.run("ls-files", "-v", "-z", "--sparse").stdout
    forms = _forms(checkout, _convertible(checkout, listing))
    raw = [path for path, form in forms.items() if form == RAW]
    crlf = "\0".join(path for path, form in forms.items() if form == CRLF)
    lines = os.fsdecode(listing).split("\0") if listing.count(b"\0") <= MAX_MODES + 1 else []
    return _hidden(checkout, listing) + raw, os.fsencode(crlf), [line[2:] for line in lines if line]


def _hidden(checkout: Checkout, listing: bytes) -> list[str]:
    if listing.count(b"\0H") == listing.count(b"\0") - 1:
        return []
    flagged = (line[2:] for line in os.fsdecode(listing).split("\0") if line[:1] in ("h", "s", "S"))
    return [path for path in flagged if os.path.lexists(f"{checkout.root}/{path}")]


def _convertible(checkout: Checkout, listing: bytes) -> list[str]:
    """The index entries that a conversion may apply to. Most repositories have no rule at all."""
    settings = (checkout.git.maybe("config", "--get-regexp", SETTINGS) or "").lower().splitlines()
    autocrlf = [line for line in settings if line.startswith("core.autocrlf")]
    if autocrlf and autocrlf[-1] != "core.autocrlf false":
        return checkout.git.fields("ls-files", "--stage", "-z")
    user_config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    rule_files = (
        f"{checkout.root}/.gitattributes",
        f"{checkout.common_dir}/info/attributes",
        f"{user_config}/git/attributes",
    )
    if settings != autocrlf or b"/.gitattributes\0" in listing or any(map(files.read, rule_files)):
        return checkout.git.fields("ls-files", "--stage", "-z", "--", UNCONVERTED)
    return []


def _forms(checkout: Checkout, entries: list[str]) -> dict[str, int]:
    """Reads only the files that changed since the last survey."""
    if not entries:
        return {}
    last: tuple[int, Survey] = cache.load(checkout, "forms") or (0, {})
    seen_at, seen = last
    started = time.time_ns()
    found: Survey = {}
    for entry in entries:
        fields, _, path = entry.partition("\t")
        blob, full = fields.split()[1], f"{checkout.root}/{path}"
        try:
            info = os.lstat(full)
            key = (blob, states.stamp_of(info))
            if seen.get(path, ())[:2] == key and states.is_settled(info, seen_at):
                found[path] = seen[path]
            elif stat.S_ISREG(info.st_mode):
                found[path] = (*key, _form(full, info.st_size, blob))
        except OSError:
            continue
    cache.save(checkout, "forms", (started, found))
    return {path: form for path, (_, _, form) in found.items()}


def _form(full: str, size: int, blob: str) -> int:
    if size > states.MAX_FILE_BYTES:
        return RAW
    content = files.read(full) or b""
    if blob_id(content) == blob:
        return PLAIN
    unix = content.replace(b"\r\n", b"\n")
    return CRLF if blob_id(unix) == blob and with_crlf(unix) == content else RAW


def with_crlf(content: bytes) -> bytes:
    return content.replace(b"\n", b"\r\n")
