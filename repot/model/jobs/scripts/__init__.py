"""What the Jobs' containers run. It imports nothing of repot's."""
