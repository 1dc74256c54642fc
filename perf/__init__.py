"""Speed, measured against peers in one run. `make bench` runs it."""
