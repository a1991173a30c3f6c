"""ComponentResources: typed arguments in, typed outputs out."""
