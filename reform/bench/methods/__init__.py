"""Finding a method, calling it, and storing what it predicted."""
