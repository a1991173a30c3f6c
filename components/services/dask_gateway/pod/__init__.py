"""What the gateway and the controller mount. It runs on their image's Python."""
