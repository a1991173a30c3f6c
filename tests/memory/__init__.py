"""An engine and a cluster in memory, on which whole commands run in a unit test."""
