"""A module for each provider, with its `ACCESS`, and beside it any set-up script."""
