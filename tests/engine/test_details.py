"""What a plan says of the inside of a resource."""

from repot.engine.details import Detail, details
from repot.model.properties import secret

HIDDEN = secret("hidden")


def of(fields, old, new, redact=str):
    return details(dict.fromkeys(fields, "changed"), old, new, redact)


def test_item_that_is_put_into_a_list_changes_no_other():
    small, large = {"name": "small", "cpu": 1}, {"name": "large", "cpu": 8}
    new = [{"name": "gpu", "cpu": 4}, small | {"cpu": 2}]

    assert of(["a[0].name", "a[1].name"], {"a": [small, large]}, {"a": new}) == [
        Detail("added", "a[gpu]"),
        Detail("removed", "a[large]"),
        Detail("changed", "a[small].cpu", "1", "2"),
    ]


def test_plain_values_in_a_list_are_added_and_removed():
    assert of(["args[0]", "args[1]"], {"args": ["-a", "-b"]}, {"args": ["-b", "-c"]}) == [
        Detail("removed", "args", old='"-a"'),
        Detail("added", "args", new='"-c"'),
    ]


def test_new_order_alone_is_still_a_change():
    assert of(["a[0]"], {"a": ["x", "y"]}, {"a": ["y", "x"]}) == [Detail("changed", "a")]


def test_secret_counts_as_changed_only_where_the_provider_says_so():
    variables = {"env": [{"name": "A", "value": HIDDEN}, {"name": "B", "value": HIDDEN}]}

    assert of(["env[1].value"], variables, variables) == [Detail("changed", "env[B].value")]


def test_no_secret_and_no_checksum_is_shown_as_a_value_or_as_a_name():
    old = {"a": "plain", "b": "0" * 64, "c": [{"name": "plain"}], "d": secret({"k": "hidden"})}
    new = {"a": "marker", "b": "1" * 64, "c": [{"name": "marker"}], "d": secret({"j": "hidden"})}

    found = of(["a", "b", "c[0].name", "d.k"], old, new, lambda it: it.replace("marker", "*"))

    assert found == [Detail("changed", field) for field in ("a", "b", "c[0].name", "d.k")]
