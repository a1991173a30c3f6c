"""An opened deployment, and what several commands do with one."""
