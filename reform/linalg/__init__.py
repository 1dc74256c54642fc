"""Dense and sparse matrices under one set of operations, and the geometry of rows."""
