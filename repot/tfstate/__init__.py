"""Reads the OpenTofu states that Nebari left."""
