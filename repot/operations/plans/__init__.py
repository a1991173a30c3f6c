"""`plan`, which every command that changes something makes first."""
