"""What the driver and the Pulumi program both know."""
