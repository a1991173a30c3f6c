"""What a cluster needs before any workload."""
