"""What the hub and users' servers mount. The hub image has Python 3.9."""
