"""Turns any exception into one line. A bug's traceback goes to a file instead of the screen."""

from __future__ import annotations

from smithgit.errors import SmithError


class Bug(SmithError):
    exit_code = 3


def explain(error: Exception) -> SmithError:
    if isinstance(error, SmithError):
        return error
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return SmithError(f"{where}{error.strerror}", "put that right and try again")
    return Bug(f"internal error ({type(error).__name__})", _report(error))


def _report(error: Exception) -> str:
    import tempfile
    import traceback

    from smithgit.secrets.redact import redact

    try:
        with tempfile.NamedTemporaryFile("w", prefix="smithgit-crash-", delete=False) as log:
            log.write(redact("".join(traceback.format_exception(error))))
    except OSError:
        return "please report it"
    return f"please report it, with {log.name}"
