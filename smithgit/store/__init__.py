"""The one store for everything under refs/smith/."""
