"""From `replace_on_changes` in pulumi-command's `local/command.py`."""

REPLACED_BY = {"command:local:Command": ("triggers",)}
