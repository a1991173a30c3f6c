"""Backups of users' data, in a restic repository."""
