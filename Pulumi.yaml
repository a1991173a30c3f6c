name: repot
description: Nebari's data science platform. The end of a stack's name picks its stage.
runtime:
  name: python
  options:
    virtualenv: .venv
