"""The one Pulumi program. `pulumi up`, the Python API, the CLI and replay all start here."""

import pulumi

from repot.stacks.program import main

pulumi.run(main)
