"""Generated passwords."""

from repot.migrate.type_mapping import Row

ROWS = {
    "random:index/randomPassword:RandomPassword": Row(
        "random_password",
        identity=(),
        defaults={"lower": True, "upper": True, "number": True, "numeric": True},
        schema_version=3,
    )
}
