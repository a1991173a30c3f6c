"""One package for each service. Services never import each other."""
