"""The program of a deployment that has no project of its own."""

from repot.stacks import run

run()
