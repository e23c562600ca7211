import pytest
from chaos import WORTH_SCORING, Chaos
from managers import node_under
from node import SPARK_3, SPARK_4

# One for each manager, with both cleaners and both Sparks among them.
SHORT_RUNS = [
    ("standalone", "watch", SPARK_4),
    ("yarn", "sparkdirs", SPARK_4),
    ("kubernetes", "sparkdirs", SPARK_3),
]


@pytest.mark.parametrize(("manager", "cleaner", "version"), SHORT_RUNS)
def test_a_short_chaos_run_loses_nothing_live_and_reclaims_the_dead(manager, cleaner, version):
    with node_under(manager, version) as (node, running):
        score = Chaos(node, running, seed=1, cleaner=cleaner).run(kills=3, patience=0)
    assert score.live_paths and not score.lost
    assert score.reclaimed_bytes >= WORTH_SCORING
    assert score.settled_share >= 0.95, score.dead_left
