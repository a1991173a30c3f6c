"""`deploy` and `prepare`."""
