"""One module for each stack: config and upstream outputs become component arguments."""
