"""The host in an address, as people and models type one."""

from __future__ import annotations


def host_of(address: str) -> str:
    """In lower case and ASCII. Empty where there is none."""
    from urllib.parse import urlsplit

    address = address.strip().replace("\\", "/")  # as a browser reads it
    has_scheme = address.partition("/")[0].endswith(":")
    try:
        host = urlsplit(address if has_scheme else f"//{address.lstrip('/')}").hostname or ""
        return host.strip(".").encode("idna").decode()
    except ValueError:
        return ""
