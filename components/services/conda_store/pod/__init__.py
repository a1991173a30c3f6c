"""What conda-store's server and worker mount. It runs on their image's Python."""
