"""Finds private keys and well-known token formats in a file's bytes.

Only formats with a fixed marker count, which keeps false alarms rare. Content with no marker costs
a few substring searches and no import. Every repeat is bounded, so time is linear.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

ALLOW = "smith:allow-secret"
# Ours, and those that a project may already use for gitleaks and detect-secrets.
ALLOW_COMMENTS = (ALLOW.encode(), b"gitleaks:allow", b"pragma: allowlist secret")
PLACEHOLDERS = (b"example", b"xxxxxx", b"00000000", b"placeholder", b"redacted", b"your_", b"your-")

# Between a key's header and its body: line breaks, real or escaped, quotes, and fields.
KEY_GAP = r"""(?:[\s"'+,]|\\[rn]|[A-Z][\w-]{1,20}: [^\n\\]{0,80}+){1,120}+"""
# What it is, the markers of which every match holds one, and its pattern.
FORMATS = (
    (
        "a private key",
        "PRIVATE",
        rf"-----BEGIN [A-Z0-9 ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{KEY_GAP}[A-Za-z0-9+/]{{20,400}}",
    ),
    ("an age key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[0-9A-Z]{58}"),
    ("an Anthropic key", "sk-ant-", r"sk-ant-[a-z]{3,5}\d\d-[\w-]{32,200}"),
    ("an AWS access key", "AKIA ASIA", r"A[KS]IA[A-Z0-9]{16}(?![\w+/])"),
    (
        "an AWS secret key",
        "aws_secret_access_key AWS_SECRET_ACCESS_KEY",
        r"""(?i:aws_secret_access_key)["']? {0,8}[=:] {0,8}["']?[A-Za-z0-9+/]{40}(?![\w+/])""",
    ),
    ("an Azure storage key", "AccountKey=", r"AccountKey=(?!Eby8vdM02x)[A-Za-z0-9+/]{86}=="),
    ("a DigitalOcean token", "dop_v1_ doo_v1_", r"do[po]_v1_[0-9a-f]{64}"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{36,255}"),
    ("a GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{59}"),
    ("a GitLab token", "glpat-", r"glpat-[\w-]{20,300}"),
    ("a Google API key", "AIza", r"AIza[\w-]{35}(?![\w+/-])"),
    ("a Google OAuth secret", "GOCSPX-", r"GOCSPX-[\w-]{28}"),
    ("a Hugging Face token", "hf_", r"hf_(?![a-z]{34})[A-Za-z0-9]{34}(?!\w)"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36}(?!\w)"),
    ("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"sk-(?:proj|svcacct|admin)-[\w-]{40,250}"),
    ("an OpenAI key", "T3BlbkFJ", r"sk-[A-Za-z0-9]{20}T3BlbkFJ[A-Za-z0-9]{20}"),
    ("a PyPI token", "pypi-AgE", r"pypi-AgE[\w-]{60,400}"),
    ("a SendGrid key", "SG.", r"SG\.[\w-]{22}\.[\w-]{43}(?![\w-])"),
    ("a Shopify token", "shpat_ shpss_", r"shp(?:at|ss)_[0-9a-f]{32}"),
    ("a Slack token", "xox", r"xox[abprs]-(?:\d{1,14}-){1,4}[A-Za-z0-9]{16,64}"),
    (
        "a Slack webhook",
        "hooks.slack.com",
        r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/[A-Za-z0-9]{24}",
    ),
    ("a Stripe key", "k_live_", r"[sr]k_live_[A-Za-z0-9]{24,250}"),
    ("a Vault token", "hvs.", r"hvs\.[\w-]{90,300}"),
)


def findings(content: bytes, earlier: Iterable[bytes] = ()) -> list[tuple[int, str]]:
    """The line and kind of each secret that no earlier version holds. Never the secret itself."""
    matches = sorted(_matches(content))
    if not matches:
        return []
    known = {text for version in earlier for _, _, text in _matches(version)}
    allowed = {n for n, line in enumerate(content.split(b"\n"), 1) if is_allowed(line)}
    found, line, counted = [], 1, 0
    for offset, kind, text in matches:
        line += content.count(b"\n", counted, offset)
        counted = offset
        # A key's first line has no room for a comment, so the line above counts too.
        if text not in known and line not in allowed and line - 1 not in allowed:
            found.append((line, kind))
    return list(dict.fromkeys(found))


def is_allowed(text: bytes) -> bool:
    return any(comment in text for comment in ALLOW_COMMENTS)


def _matches(content: bytes) -> Iterator[tuple[int, str, bytes]]:
    for kind, markers, pattern in FORMATS:
        if not any(marker in content for marker in markers.encode().split()):
            continue
        import re

        for match in re.finditer(pattern.encode(), content):
            start, text = match.start(), b"".join(match[0].split())
            escaped = content[max(start - 2, 0) : start] in (b"\\n", b"\\t")
            inside_a_word = content[max(start - 1, 0) : start].isalnum() and not escaped
            if not inside_a_word and not any(word in text.lower() for word in PLACEHOLDERS):
                yield start, kind, text
