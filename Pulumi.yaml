name: repot
description: Nebari's data science platform. The end of a stack's name picks its stage.
runtime:
  name: python
  options:
    virtualenv: .venv
options:
  # Without it, an update writes back stale realm settings and node counts.
  refresh: always
