"""One package for each cloud. `base.py` says what each provides, and `registry.py` lists them."""
