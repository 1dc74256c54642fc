"""Show how two tables line up, and suggest renames and recodings. Nothing here applies them."""
