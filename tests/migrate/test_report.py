import pytest

from repot import ImportBlockedError, ImportReport


@pytest.mark.parametrize(
    ("unknown", "words"),
    [(("a.b",), "has 1 resource that"), (("a.b", "a.c"), "has 2 resources that")],
)
def test_a_blocked_import_counts_and_names_what_it_does_not_know(unknown, words):
    report = ImportReport(adopted=(), skipped=(), unknown=unknown, steps=())

    message = str(ImportBlockedError(report))

    assert words in message
    assert ", ".join(unknown) in message
