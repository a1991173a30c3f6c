"""Home and shared directories."""
