"""A config with its lock and state, and what several commands do with one."""
