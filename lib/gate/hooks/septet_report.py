"""The gate's reporter for pytest and unittest: one JSON line for each test, then an end mark.

Tests may look at what is imported, so nothing is imported here that Python has not loaded already.
"""

import os
import sys

HOOKS = os.path.dirname(os.path.abspath(__file__))
RUN = os.path.dirname(HOOKS)
SHIMS = os.path.join(RUN, "septet-shims")


def without_gate(name, value):
    """What a variable would be without the gate, or None."""
    if name == "NODE_OPTIONS":
        with open(os.path.join(RUN, "preload"), "rb") as preload:
            return value.replace(os.fsdecode(preload.read().strip()), "").strip() or None
    return ":".join(part for part in value.split(":") if part not in (HOOKS, SHIMS)) or None


def set_variables(values):
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Run:
    """One run of the outermost runner. Meanwhile the gate is out of sight, also for runners that the tests start."""

    active = False

    def __init__(self):
        Run.active = True
        self.variables = {name: os.environ.get(name) for name in ("PATH", "PYTHONPATH", "NODE_OPTIONS")}
        set_variables({name: without_gate(name, value or "") for name, value in self.variables.items()})
        os.environ.pop("SEPTET_SHIM", None)
        self.watchers = [finder for finder in sys.meta_path if isinstance(finder, ImportWatcher)]
        for watcher in self.watchers:
            sys.meta_path.remove(watcher)
        self.tests = {}

    def begin(self):
        import time

        self.file = os.path.join(RUN, "reports", "%d-%s.events" % (time.time() * 1000, os.urandom(8).hex()))
        open(self.file, "w").close()

    def add(self, key, file, titles, status, message="", container=False):
        """A test has several phases and subtests, of which the worst decides."""
        order = ["passed", "skipped", "failed"]
        if key not in self.tests or order.index(status) > order.index(self.tests[key]["status"]):
            self.tests[key] = dict(file=file, titles=titles, status=status, message=message, container=container)

    def end(self):
        import json

        with open(self.file, "w") as out:
            out.writelines(json.dumps(event) + "\n" for event in [*self.tests.values(), "end"])

    def close(self):
        """A script may go on to start another runner."""
        Run.active = False
        set_variables(self.variables)
        sys.meta_path[:0] = self.watchers


class PytestReporter:
    def __init__(self, run):
        self.run = run
        self.interrupted = False
        self.finished = {}

    def add(self, result, status, container=False):
        file, _, name = result.nodeid.partition("::")
        name, bracket, parameters = name.partition("[")
        titles = name.split("::") if name else []
        if titles:
            titles[-1] += bracket + parameters
        message = ""
        if status == "failed":
            message = getattr(getattr(result.longrepr, "reprcrash", None), "message", "") + "\n" + result.longreprtext
        key = (result.nodeid, self.finished.get(result.nodeid, 0))
        self.run.add(key, os.path.join(self.root, file), titles, status, message, container)

    def pytest_configure(self, config):
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        # Tests after a failure that the person excuses would otherwise never run.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True

    def pytest_sessionstart(self):
        self.run.begin()

    def pytest_collectreport(self, report):
        if not report.passed:
            self.add(report, report.outcome, container=True)

    def pytest_runtest_logreport(self, report):
        is_subtest = hasattr(report, "context")
        if report.failed:
            self.add(report, "failed")
        elif (report.skipped or hasattr(report, "wasxfail")) and not is_subtest:
            self.add(report, "skipped")
        elif report.when == "call" and report.passed:
            self.add(report, "passed")
        if report.when == "teardown" and not is_subtest:
            self.finished[report.nodeid] = self.finished.get(report.nodeid, 0) + 1

    def pytest_keyboard_interrupt(self):
        self.interrupted = True

    def pytest_internalerror(self):
        self.interrupted = True

    def pytest_sessionfinish(self):
        if not self.interrupted:
            self.run.end()


def join_pytest(module):
    """As an object, the plugin is beyond the reach of `-p`, of the autoload switch and of assertion rewriting."""
    parse = module.Config.parse

    def parse_and_report(config, *args, **options):
        if not Run.active:
            run = Run()
            config.add_cleanup(run.close)
            config.pluginmanager.register(PytestReporter(run))
        return parse(config, *args, **options)

    module.Config.parse = parse_and_report


def join_unittest(module):
    run_suite = module.TextTestRunner.run

    def run_and_report(runner, suite, *args, **options):
        if Run.active:
            return run_suite(runner, suite, *args, **options)
        run = Run()
        run.begin()
        make_result = runner._makeResult
        runner._makeResult = lambda: noting_successes(make_result(), run)
        try:
            result = run_suite(runner, suite, *args, **options)
        finally:
            del runner._makeResult
            run.close()
        for test, message in result.failures + result.errors:
            add_unittest(run, test, "failed", message)
        for test in result.unexpectedSuccesses:
            add_unittest(run, test, "failed", "It is marked as expected to fail, but passed.")
        for test, _ in result.skipped + result.expectedFailures:
            add_unittest(run, test, "skipped")
        run.end()
        return result

    module.TextTestRunner.run = run_and_report


def noting_successes(result, run):
    add_success = result.addSuccess

    def note(test):
        add_unittest(run, test, "passed")
        add_success(test)

    result.addSuccess = note
    return result


def add_unittest(run, test, status, message=""):
    is_subtest = type(test).__name__ == "_SubTest"
    test = test.test_case if is_subtest else test
    kind = type(test)
    # A class that two modules import runs twice under one id. Only a failure can come more than once for one run.
    key = test.id() if status == "failed" or is_subtest else len(run.tests)
    if kind.__module__.split(".")[0] in ("unittest", "doctest") or not hasattr(test, "_testMethodName"):
        container = kind.__name__ in ("_FailedTest", "_ErrorHolder")
        run.add(key, None, [test.id()], status, message, container)
    else:
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        run.add(key, file and os.path.abspath(file), [kind.__name__, test._testMethodName], status, message)


def join_launcher(_module):
    """tox, nox and Hatch choose the variables that their commands get."""
    import subprocess

    start = subprocess.Popen.__init__

    def start_with_gate(process, *args, **options):
        if not Run.active:
            env = dict(os.environ if options.get("env") is None else options["env"])
            env["PYTHONPATH"] = ":".join(filter(None, [HOOKS, without_gate("PYTHONPATH", env.get("PYTHONPATH", ""))]))
            options["env"] = env
        start(process, *args, **options)

    subprocess.Popen.__init__ = start_with_gate


JOINS = {
    "_pytest.config": join_pytest,
    "unittest.runner": join_unittest,
    "tox": join_launcher,
    "nox": join_launcher,
    "hatch": join_launcher,
}


def join_loaded():
    """A .pth file may have imported a runner already."""
    for name in [name for name in JOINS if name in sys.modules]:
        JOINS.pop(name)(sys.modules[name])


class ImportWatcher:
    """Joins a runner as soon as the program itself has imported it."""

    def find_spec(self, name, path=None, target=None):
        if name not in JOINS:
            return None
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = JoiningLoader(spec.loader)
        return spec


class JoiningLoader:
    def __init__(self, loader):
        self.loader = loader

    def __getattr__(self, name):
        return getattr(self.loader, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        if module.__name__ in JOINS:
            JOINS.pop(module.__name__)(module)
