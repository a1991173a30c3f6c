"""`destroy`."""
