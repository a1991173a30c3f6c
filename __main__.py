"""The Pulumi program, for `pulumi up` in a clone."""

import runpy

runpy.run_module("repot.stacks", run_name="__main__")
