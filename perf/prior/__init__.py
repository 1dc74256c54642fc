"""Fit the rule that sets Anchor's prior."""
