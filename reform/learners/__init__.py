"""Learners for any target: trees with a value for every class in each leaf, and ridge."""
