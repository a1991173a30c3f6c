import pytest

from repot.components.kit.quantities import canonical_quantity
from repot.components.services.conda_store.terraform_yaml import terraform_yaml

LONG = "x" * 80
# Each is what OpenTofu 1.11's `yamlencode` gives.
ENCODED = [
    (
        {"name": "1", "channels": None, "dependencies": []},
        '"channels": null\n"dependencies": []\n"name": "1"\n',
    ),
    (
        {"d": ["a>=1", {"pip": ["b"], "npm": []}, {}]},
        '"d":\n- "a>=1"\n- "npm": []\n  "pip":\n  - "b"\n- {}\n',
    ),
    ({"d": [f"a {LONG} b c"]}, f'"d":\n- "a {LONG}\n  b c"\n'),
    ({"d": [{"pip": [f"{LONG}  b"]}]}, f'"d":\n- "pip":\n  - "{LONG}\n    \\ b"\n'),
    ({"d": [f"{'x' * 77} b", f"{LONG} "]}, f'"d":\n- "{"x" * 77} b"\n- "{LONG} "\n'),
    ({"d": [f"{'x' * 78} b"]}, f'"d":\n- "{"x" * 78}\n  b"\n'),
    ({"d": 'e\u0301 "\\\t\x7f\U0001f600'}, '"d": "\xe9 \\"\\\\\\t\\x7F\\U0001F600"\n'),
    ({"d": "\ufeffa "}, '"d": "\\uFEFF\\x61\\x20"\n'),
    ({"d": ["a\n", "a\nb", " a\n\n"]}, '"d":\n- |\n  a\n- |-\n  a\n  b\n- |2+\n   a\n\n'),
    ({"d": "a \nb"}, '"d": "a \\nb"\n'),
    ({"k" * 129: ["a"]}, f'? "{"k" * 129}"\n: - "a"\n'),
]


@pytest.mark.parametrize(("document", "text"), ENCODED, ids=range(len(ENCODED)))
def test_yaml_has_terraforms_bytes(document, text):
    assert terraform_yaml(document) == text


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (2, "2"),
        (2.0, "2"),
        (0.1, "100m"),
        (".5", "500m"),
        ("2000m", "2"),
        ("0.0001", "1m"),
        ("0Gi", "0"),
        (4_000_000_000, "4G"),
        ("1.5G", "1500M"),
        ("1.5Gi", "1536Mi"),
        ("4096Mi", "4Gi"),
        ("0.5Ki", "512"),
        ("0.1Gi", "107374182400m"),
    ],
)
def test_quantity_is_spelled_as_the_api_server_stores_it(given, stored):
    assert canonical_quantity(given) == stored


def test_quantity_with_an_unknown_unit_is_refused():
    with pytest.raises(ValueError, match="'4GB' is not a Kubernetes quantity"):
        canonical_quantity("4GB")
