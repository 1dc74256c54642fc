"""Anchor. docs/anchor.md follows these modules in order."""
