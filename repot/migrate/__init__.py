"""Reads Nebari's OpenTofu state, and relates it to what repot declares."""
