"""Stack state, the stores that hold it, the lease on it and its backups."""
