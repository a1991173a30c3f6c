"""A sandbox whose databases are real, and whose Jobs run as processes."""
