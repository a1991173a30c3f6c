"""One module for each Pulumi package, with a row for each of its types that Nebari uses."""
