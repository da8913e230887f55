"""Chooses how a summary is ranked."""

from logscout.rank.builds.failures import rank_build
from logscout.rank.builds.steps import is_build
from logscout.rank.suspect import Ranking
from logscout.rank.system import rank_system
from logscout.summary.summary import Summary


def rank(summary: Summary) -> Ranking:
    return rank_build(summary) if is_build(summary) else rank_system(summary)
