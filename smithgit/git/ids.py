"""Object ids that are known without asking git."""

try:
    from _sha1 import sha1  # type: ignore[import-not-found]  # hashlib would load OpenSSL
except ImportError:
    from hashlib import sha1

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def blob_id(content: bytes) -> str:
    return str(sha1(b"blob %d\0%s" % (len(content), content)).hexdigest())
