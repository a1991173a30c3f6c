"""Prints a file under a one-time pad, which is given in hex."""

import sys
from pathlib import Path

content, pad = Path(sys.argv[1]).read_bytes(), bytes.fromhex(Path(sys.argv[2]).read_text())
if len(content) > len(pad):
    sys.exit("The secrets are longer than the pad.")
print(bytes(each ^ pad[position] for position, each in enumerate(content)).hex())
