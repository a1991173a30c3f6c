"""Measures repot beside Nebari. `docs/speed.md` has the method and the results."""
