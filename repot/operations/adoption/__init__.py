"""`import`, the cutover, and the way back."""
