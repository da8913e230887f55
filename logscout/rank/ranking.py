"""Chooses how a summary is ranked."""

from logscout.rank.builds.failures import rank_build
from logscout.rank.builds.report import closing_report
from logscout.rank.builds.steps import is_build
from logscout.rank.suspect import Ranking
from logscout.rank.system import rank_failed_run, rank_system
from logscout.summary.summary import Summary


def rank(summary: Summary) -> Ranking:
    if not is_build(summary):
        return rank_system(summary)
    report = closing_report(summary)
    return (rank_failed_run(summary, report) if report else None) or rank_build(summary)
