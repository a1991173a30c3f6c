"""Development tools: the toolchain, the sandbox and the demo."""
