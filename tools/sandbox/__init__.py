"""Real servers and stand-ins on loopback, for deploying to with no cloud and no containers."""

from tools.sandbox.launcher import Sandbox, sandbox

__all__ = ["Sandbox", "sandbox"]
