"""A cluster that someone else made."""
