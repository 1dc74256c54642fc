"""The `reform` command."""
