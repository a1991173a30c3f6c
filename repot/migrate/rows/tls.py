"""Generated keys."""

from repot.migrate.bridged import Row

ROWS = {
    "tls:index/privateKey:PrivateKey": Row(
        "tls_private_key", identity=(), defaults={"ecdsaCurve": "P224"}, schema_version=1
    )
}
