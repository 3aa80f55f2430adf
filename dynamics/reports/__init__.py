"""One readable page on one network: `study` computes the `findings`, and `page` presents them."""

from dynamics.reports.study import Report, report

__all__ = ["Report", "report"]
