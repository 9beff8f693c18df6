"""Loaded into every Python process of a test command. It reports what pytest and unittest run."""

import os

if os.environ.get("SEPTET_REPORTING"):
    import septet_report

    septet_report.join_runners()
