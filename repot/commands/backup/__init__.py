"""`backup` copies users' data to a restic repository."""
