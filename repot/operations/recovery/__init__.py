"""`recover`."""
