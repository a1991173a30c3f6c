"""What the driver itself does in a cluster, on any cloud."""
