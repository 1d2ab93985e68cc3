"""Workflows that an agent drives unattended, and the operator's decisions on them."""
