"""The real PostgreSQL servers of a sandbox, and the Keycloaks that run on them."""
