"""One readable page on one network: `study` computes, and `page` and `figures` present."""

from dynamics.reports.study import Report, report

__all__ = ["Report", "report"]
