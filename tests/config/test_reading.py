import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from repot.config import ConfigError, load_config, validate_config

AWS = (Path(__file__).parents[2] / "examples" / "aws.yaml").read_text()


@pytest.mark.parametrize(
    "content",
    [
        AWS.encode("utf-8-sig"),
        AWS.encode("utf-16"),
        AWS.replace("\n", "\r\n").encode(),
        f"---\n{AWS}...\n".encode(),
        f"%YAML 1.2\n---\n{AWS}---\n".encode(),
        f"{AWS}security:\n  keycloak:\nstorage: {{}}\nazure:\nenvironments:\n".encode(),
    ],
    ids=["bom", "utf-16", "crlf", "markers", "trailing-marker", "empty-blocks"],
)
def test_way_of_saving_changes_nothing(load, content):
    assert load(content).revealed() == load(AWS.encode()).revealed()


@pytest.mark.parametrize("text", ["1.30", "00123450", "no", "True", "1e3", "0x1F", "2025-01-02"])
def test_unquoted_text_stays_as_typed(load, text):
    config = load(
        f"""
        amazon_web_services:
          region: us-west-2
          kubernetes_version: 1.30
          tags: {{{text}: {text}}}
        security: {{keycloak: {{initial_root_password: {text}}}}}
        """,
        "aws",
    )

    assert config.amazon_web_services.kubernetes_version == "1.30"
    assert config.amazon_web_services.tags == {text: text}
    assert config.security.keycloak.initial_root_password.get_secret_value() == text


@pytest.mark.parametrize(
    ("text", "value"),
    [("True", True), ("yes", True), ("'true'", True), ("no", False), ("OFF", False), ("0", False)],
)
def test_booleans_as_people_type_them(load, text, value):
    config = load(
        f"jhub_apps: {{enabled: {text}}}\ntheme: {{jupyterhub: {{display_version: {text}}}}}"
    )

    assert config.jhub_apps.enabled is value
    assert config.theme.jupyterhub.display_version == str(value)


def test_free_form_values_have_yamls_own_types(load):
    config = load(
        """
        jupyterhub: {overrides: {a: [2, 0.5, true, "2", no, null, 2025-01-02]}}
        profiles:
          dask_worker:
            big: {worker_cores: 1, worker_cores_limit: 1, worker_memory: 1G,
                  worker_memory_limit: 1G, idle_timeout: 60}
        """
    )

    assert json.dumps(config.jupyterhub.overrides) == (
        '{"a": [2, 0.5, true, "2", "no", null, "2025-01-02"]}'
    )
    assert config.profiles.dask_worker["big"].model_extra == {"idle_timeout": 60}


def test_own_keys_win_over_merged_ones_and_earlier_merges_over_later(load):
    config = load(
        """
        amazon_web_services:
          region: us-west-2
          node_groups:
            general: &small {instance: m5.large, max_nodes: 2}
            user: &spot {instance: m5.xlarge, spot: true}
            worker:
              max_nodes: 9
              <<: [*small, *spot]
        """,
        "aws",
    )

    worker = config.amazon_web_services.node_groups["worker"]
    assert (worker.instance, worker.max_nodes, worker.spot) == ("m5.large", 9, True)


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"", None, "is empty"),
        (b"# Later.\n---\n", None, "is empty"),
        (b"- project_name: demo\n", 1, "holds a list"),
        (b"storage:\n\ttype: nfs\n", 2, "tab"),
        (b"storage:\n  type: nfs\n\tconda_store: 1Gi\n", 3, "tab"),
        (b"a: 1\n---\nb: 2\n", 3, "second YAML document"),
        (b"a: 'open\nb: 2\n", 1, "never closed"),
        (b"a: 1\nb:2\nc: 3\n", 2, "colon and an ordinary space"),
        ("a:\u00a01\nb: 2\n".encode(), 2, "non-breaking"),
        (b"```yaml\na: 1\n```\n", 1, "fence"),
        (b"--- !Config\na: 1\n", 1, "must hold keys"),
        (b"a:\n    b: 1\n  c: 2\n", 3, "indentation"),
        ("a: caf\u00e9\n".encode("cp1252"), None, "save it again as UTF-8"),
        (b"a: &loop [*loop]\n", 1, "its own anchor"),
        (b"a:\n" + b"- " * 2000 + b"b", 2, "levels deep"),
        (b"#" * (2**20 + 1), None, "larger than 1 MiB"),
        (b"qhub_version: 0.4.5\n", 1, "QHub"),
        (b"security:\n  users: {}\n", 2, "QHub"),
        (b"project_name: demo\ncluster: {local: {}}\n", 2, "successor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_file_gets_one_error_with_the_cause(check, content, line, cause):
    (error,) = check(content).errors

    assert error.line == line
    assert cause in error.message


def test_alias_bomb_is_refused(check):
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]

    (error,) = check("\n".join([f"a0: &a0 {'x' * 500}", *levels])).errors

    assert "aliases expanded" in error.message


@pytest.mark.parametrize(("name", "cause"), [("absent.yaml", "no such file"), ("", "directory")])
def test_wrong_path_is_named(tmp_path, name, cause):
    with pytest.raises(ConfigError, match=cause) as caught:
        load_config(tmp_path / name, environ={})

    assert caught.value.path == tmp_path / name
    assert str(tmp_path) in str(caught.value)


def test_duplicate_key_names_both_lines(check):
    (error,) = check("storage:\n  conda_store: 1Gi\n  conda_store: 2Gi").errors

    assert (error.key, error.line) == ("storage.conda_store", 6)
    assert "line 5" in error.message


MUTABLE = f"""{AWS}
security: {{authentication: {{type: GitHub, config: {{client_id: a, client_secret: b}}}}}}
profiles:
  jupyterlab:
    - display_name: One
      description: One
theme:
  jupyterhub:
    hub_title: One
"""
FRAGMENTS = [*"\t\n:-[]{}&*!|'\"%#?\\\0", "  ", ": ", "\n- ", "<<: ", "!!int ", "~", "{}", "[[]]"]
EDITS = st.tuples(st.integers(0, len(MUTABLE)), st.integers(0, 30), st.sampled_from(FRAGMENTS))


@settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(edits=st.lists(EDITS, min_size=1, max_size=3))
def test_mutated_config_gives_a_report_and_never_a_traceback(write, edits):
    text = MUTABLE
    for start, length, fragment in edits:
        text = text[:start] + fragment + text[start + length :]
    path = write(text.encode())

    report = validate_config(path, environ={})

    assert all(problem.message for problem in report.errors)
    if not report.errors:
        json.dumps(load_config(path, environ={}).revealed(), allow_nan=False)
