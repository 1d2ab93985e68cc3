"""The limits that YAML from another clone has to keep before it is loaded."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import yaml

from smithgit.git.checkout import Checkout

MAX_BYTES = 16 << 20
MAX_DEPTH = 40
MAX_VALUES = 200_000


def oversized(checkout: Checkout, blobs: Sequence[str]) -> list[bool]:
    """For each name such as ``COMMIT:PATH``, whether it is too large to read."""
    request = "".join(f"{name}\n" for name in blobs).encode()
    query = ("cat-file", "--batch-check=%(objectsize)", "--buffer")
    sizes = checkout.git(*query, stdin=request).split("\n") if blobs else []
    return [size.isdecimal() and int(size) > MAX_BYTES for size in sizes]


def excess(content: bytes) -> str | None:
    """Deep nesting overflows the loader's stack, and aliases can multiply a value without end."""
    depth = 0
    for count, event in enumerate(yaml.parse(content, yaml.CSafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            return "uses a YAML alias"
        if depth > MAX_DEPTH:
            return f"nests deeper than {MAX_DEPTH} levels"
        if count > MAX_VALUES:
            return f"holds more than {MAX_VALUES:,} values"
    return None


class Loader(yaml.CSafeLoader):
    """A quarter quicker on records, which repeat their keys and hold mostly text."""

    resolve: Any = staticmethod(lru_cache(1024)(yaml.resolver.Resolver().resolve))

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag == self.DEFAULT_SCALAR_TAG and isinstance(node, yaml.ScalarNode):
            return node.value
        return super().construct_object(node, deep)


class Dumper(yaml.CSafeDumper):
    """Writes no alias. The dumper that is written in Python would turn U+0085 into a space."""

    def ignore_aliases(self, data: object) -> bool:
        return True
