"""What the driver and the program both know of each cloud. `registry.py` lists them."""
