"""A deployment that people can sign in to, on a sandbox that runs the platform's servers."""
