"""Where each dataset comes from, and how its files become a table."""
