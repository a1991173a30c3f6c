"""`upgrade` moves a deployment forward, one named step at a time."""
