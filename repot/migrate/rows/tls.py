"""Generated keys and certificates."""

from repot.migrate.type_mapping import Row

ROWS = {
    "tls:index/privateKey:PrivateKey": Row(
        "tls_private_key", identity=(), defaults={"ecdsaCurve": "P224"}, schema_version=1
    ),
    "tls:index/selfSignedCert:SelfSignedCert": Row(
        "tls_self_signed_cert",
        identity=(),
        defaults={
            "earlyRenewalHours": 0,
            "isCaCertificate": False,
            "keyAlgorithm": "RSA",
            "readyForRenewal": False,
            "setAuthorityKeyId": False,
            "setSubjectKeyId": False,
        },
    ),
}
