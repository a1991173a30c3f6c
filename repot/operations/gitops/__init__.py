"""`drift` and `reconcile`."""
