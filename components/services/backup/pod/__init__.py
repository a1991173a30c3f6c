"""What the snapshots' Job runs. It has only the standard library of Python 3.9."""
