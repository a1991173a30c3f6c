"""`repot dev`."""


def test_deleting_through_keycloaks_api_needs_consent(run):
    status, _, err = run("dev", "keycloak-api", "-r", "delete /nebari")

    assert (status, "--delete-data" in err) == (3, True)
