"""One module or package for each command. `repot` itself exports their functions."""
