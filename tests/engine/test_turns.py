import pytest

from repot.engine.turns import Turns

SMALL = [{"type": "kubernetes:core/v1:Service"}, {"type": "random:index/randomId:RandomId"}]
SERVICES = [*SMALL, {"type": "keycloak:index/realm:Realm"}]


@pytest.mark.parametrize("cloud", ["aws:efs/fileSystem:FileSystem", "unheard-of:index:Thing"])
def test_a_clouds_provider_never_runs_beside_the_largest_stack(cloud):
    turns = Turns()

    with turns.of(SERVICES):
        assert turns.of([*SMALL, {"type": cloud}]).locked()
        assert not turns.of(SMALL).locked()
