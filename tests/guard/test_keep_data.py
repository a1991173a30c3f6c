from repot.guard.keep_data import retained_resources
from repot.model.stages import STAGES
from repot.state.edits import without_resources
from tests.guard.states import CLAIM, RELEASE, SERVICE, resource, state, urn

GRANT = "keycloak:index/groupRoles:GroupRoles"


def test_keycloaks_settings_and_a_release_with_a_claim_are_kept_with_what_they_rest_on():
    services = state(
        resource(GRANT, "admins"),
        resource(SERVICE, "database"),
        resource(RELEASE, "grafana", dependencies=[urn(SERVICE, "database")]),
        resource(RELEASE, "promtail"),
    )
    states = {stage: state() for stage in STAGES} | {"services": services}

    staying = retained_resources(
        "services", states, [urn(RELEASE, "grafana"), urn(CLAIM, "in another stack")]
    )

    assert staying == {urn(GRANT, "admins"), urn(RELEASE, "grafana"), urn(SERVICE, "database")}


def test_forgotten_resource_takes_its_idle_provider_and_every_mention_along():
    own, shared = (resource("pulumi:providers:keycloak", name) for name in ("own", "shared"))
    grants = [
        resource(GRANT, name, provider=f"{provider['urn']}::id")
        for name, provider in (("one", own), ("two", shared))
    ]
    one, two = (each["urn"] for each in grants)
    claim = resource(CLAIM, "home", provider=f"{shared['urn']}::id")
    links = {"dependencies": [one, claim["urn"]], "propertyDependencies": {"spec": [two]}}
    web = resource(SERVICE, "web")

    left = without_resources(
        [own, shared, *grants, claim, web | links | {"deletedWith": one}], {one, two}
    )

    unlinked = {"dependencies": [claim["urn"]], "propertyDependencies": {"spec": []}}
    assert left == [shared, claim, web | unlinked]
