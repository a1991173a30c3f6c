"""`recover` makes state and the live deployment agree again."""
