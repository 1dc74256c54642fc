"""The former model: what is kept of the old table, which is never a row."""
