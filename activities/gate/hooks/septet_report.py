"""The gate's reporter for unittest and, as a plugin, for pytest: one JSON line for each test, then an end mark."""

import json
import os
import sys
import time
import unittest

REPORTS = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "reports")
PLUGINS = os.environ.get("PYTEST_PLUGINS", "").replace(__name__, "").strip(",")


def join_runners():
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [PLUGINS, __name__]))
    unittest.TextTestRunner.run = reporting(unittest.TextTestRunner.run)


class Report:
    @classmethod
    def begin(cls):
        """Gives a report to the outermost runner only: those that tests start are no part of it."""
        if not os.environ.pop("SEPTET_REPORTING", None):
            return None
        os.environ["PYTEST_PLUGINS"] = PLUGINS
        return cls()

    def __init__(self):
        self.out = open(os.path.join(REPORTS, "%d-%d.events" % (time.time() * 1000, os.getpid())), "w")
        self.tests = {}

    def add(self, key, file, titles, status, message="", container=False):
        """A test has several phases and subtests, of which the worst decides."""
        order = ["passed", "skipped", "failed"]
        if key not in self.tests or order.index(status) > order.index(self.tests[key]["status"]):
            self.tests[key] = dict(file=file, titles=titles, status=status, message=message, container=container)

    def end(self):
        with self.out:
            self.out.writelines(json.dumps(event) + "\n" for event in [*self.tests.values(), "end"])


class PytestReporter:
    def __init__(self, report, root):
        self.report = report
        self.root = root
        self.interrupted = False

    def add(self, result, status, container=False):
        file, _, name = result.nodeid.partition("::")
        name, bracket, parameters = name.partition("[")
        titles = name.split("::") if name else []
        if titles:
            titles[-1] += bracket + parameters
        message = ""
        if status == "failed":
            message = getattr(getattr(result.longrepr, "reprcrash", None), "message", "") + "\n" + result.longreprtext
        self.report.add(result.nodeid, os.path.join(self.root, file), titles, status, message, container)

    def pytest_collectreport(self, report):
        if report.failed:
            self.add(report, "failed", container=True)

    def pytest_runtest_logreport(self, report):
        is_subtest = hasattr(report, "context")
        if report.failed:
            self.add(report, "failed")
        elif (report.skipped or hasattr(report, "wasxfail")) and not is_subtest:
            self.add(report, "skipped")
        elif report.when == "call" and report.passed:
            self.add(report, "passed")

    def pytest_keyboard_interrupt(self):
        self.interrupted = True

    def pytest_sessionfinish(self):
        if not self.interrupted:
            self.report.end()


def pytest_configure(config):
    report = Report.begin()
    if report:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(PytestReporter(report, str(config.rootdir)))


def reporting(run):
    def run_and_report(runner, suite):
        report = Report.begin()
        if not report:
            return run(runner, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: noting_successes(make_result(), report)
        result = run(runner, suite)
        for test, message in result.failures + result.errors:
            add_unittest(report, getattr(test, "test_case", test), "failed", message)
        for test in result.unexpectedSuccesses:
            add_unittest(report, test, "failed", "It is marked as expected to fail, but passed.")
        for test, _ in result.skipped + result.expectedFailures:
            add_unittest(report, getattr(test, "test_case", test), "skipped")
        report.end()
        return result

    return run_and_report


def noting_successes(result, report):
    add_success = result.addSuccess

    def note(test):
        add_unittest(report, test, "passed")
        add_success(test)

    result.addSuccess = note
    return result


def add_unittest(report, test, status, message=""):
    kind = type(test)
    if kind.__module__.split(".")[0] in ("unittest", "doctest"):
        container = kind.__name__ in ("_FailedTest", "_ErrorHolder")
        report.add(test.id(), None, [test.id()], status, message, container)
    else:
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        report.add(test.id(), file and os.path.abspath(file), [kind.__name__, test._testMethodName], status, message)
