"""Findings of a preflight, in a form that a test can compare."""

from repot.config.keys import dotted


def errors(findings):
    """Return each error's message, by its key without the provider's block."""
    return {_key(each): each.message for each in findings if not each.warning}


def warnings(findings):
    return {_key(each): each.message for each in findings if each.warning}


def _key(finding):
    is_in_block = finding.path[0] not in ("state", "project_name", "provider")
    return dotted(finding.path[is_in_block:])
