"""Runs the platform's own servers as processes, on the objects that a deploy has made."""
