"""Loaded into every Python process of a test command. It joins the runners, and leaves no trace of itself."""

import sys

import septet_report

sys.path[:] = [folder for folder in sys.path if folder != septet_report.HOOKS]
sys.path_importer_cache.pop(septet_report.HOOKS, None)
sys.meta_path.insert(0, septet_report.ImportWatcher())
septet_report.join_loaded()

# This file hides the project's or the distribution's own. Python expects the ImportError where there is none.
del sys.modules["septet_report"], sys.modules["sitecustomize"]
import sitecustomize
