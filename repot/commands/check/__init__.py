"""`check` tests that a deployed platform works."""
