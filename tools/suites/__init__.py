"""Lists the slow test suites, and runs them. `table.py` has the list."""
