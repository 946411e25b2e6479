"""The report: one page with no script and no outside file, for a day or for any period."""

from fluxwatch.products.report.page import REPORT, report_page

__all__ = ["REPORT", "report_page"]
