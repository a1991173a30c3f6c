"""`deploy` plans, asks, applies and checks."""
