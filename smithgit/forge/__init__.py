"""Makes tools, servers, agents, skills and commands, and proves each before it is reused."""

from __future__ import annotations

from pathlib import Path

from smithgit.git.checkout import Checkout

FOLDER = ".smith/forge"
SPEC = "spec.yaml"
PHRASES = ".phrases"  # a file for each, so that two branches that add one do not conflict


def home(checkout: Checkout) -> Path:
    """Where the creations are committed, one folder each."""
    return Path(checkout.root, FOLDER)


def local(checkout: Checkout) -> Path:
    """What is true of this machine alone: definitions, proofs and the person's consent."""
    return Path(checkout.local_dir, "forge")
