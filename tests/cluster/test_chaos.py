from pathlib import Path

import pytest
from chaos import WORTH_SCORING, Chaos
from managers import node_under
from node import SPARK_3, SPARK_4
from score import Score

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


def test_the_score_counts_what_the_cleaner_took_and_not_what_spark_had_taken_before():
    root, by_spark, prompt = Path("/spark"), Path("/spark/old"), Path("/spark/new")
    score = Score()
    score.note_on_disk({root: 10, by_spark: 1000}, now=0)
    for now in (100, 101, 102):
        score.note_on_disk({root: 10, prompt: 30}, now)
    score.note_removed({root}, now=103)
    score.score_the_whole_run()
    assert (score.deleted.keys(), score.prompt_share) == ({root, prompt}, 0.75)
