"""Runs the Pulumi program: on the engine, or replayed without one."""
