"""Chooses how a summary is ranked."""

from logscout.rank.build import rank_build
from logscout.rank.steps import is_build
from logscout.rank.suspect import Ranking
from logscout.rank.system import rank_system
from logscout.scan.summary import Summary


def rank(summary: Summary) -> Ranking:
    return rank_build(summary) if is_build(summary) else rank_system(summary)
