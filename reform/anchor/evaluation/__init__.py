"""How good a fitted model is on the whole current table, judged by its held-out labels."""
