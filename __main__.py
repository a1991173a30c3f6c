"""The Pulumi program, for `pulumi up` in a clone."""

from repot.stacks import run

run()
