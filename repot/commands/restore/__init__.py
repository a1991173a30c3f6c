"""`restore` brings users' data back from a backup."""
