"""Mutation testing: would the tests notice a slip in the arithmetic, from kernels to intervals?

mutmut makes the mutants, finds the tests that reach each one, and tries it in a forked process.
This script gives it a copy of the source in which it skips less, and a test runner that collects
once, since starting pytest takes ten times as long as killing most mutants.

    make mutate                               everything, from scratch
    make mutate MUTANTS='*._tables.sweep.*'   those of them that the last run did not kill
    make mutate WORKERS=1                     on one core rather than all

Every mutant counts. One that no test reaches, or that cannot change a result, is a survivor.
"""

import ast
import os
import resource
import shutil
import signal
import sys
from collections import Counter
from fnmatch import fnmatch
from pathlib import Path
from time import process_time

import hypothesis
import pytest
from mutmut import __main__ as mutmut
from mutmut.configuration import reset_config
from mutmut.mutation.data import SourceFileMutationData
from mutmut.mutation.diff_apply import get_diff_for_mutant
from mutmut.mutation.file_mutation import create_mutations
from mutmut.mutation.trampoline import set_mutant_under_test
from mutmut.runners.harness import TestRunner
from mutmut.state import state
from mutmut.workers import isolation

GOAL = 0.95
ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "build/mutation"
OF_TABLES = (
    *(f"tables/test_{name}" for name in ("counts", "matrix", "sweep", "refusals")),
    "metrics/test_entries",
    "metrics/test_scores",
)
# Each package answers to its own tests. More of them could only kill more, and more slowly.
# None may use Polars, whose threads do not survive a fork.
TESTS = {
    "_kernels": ("kernels/test_loops", "kernels/test_fast_paths", "kernels/test_ordering"),
    "_metrics": (
        *OF_TABLES,
        *(f"metrics/test_{name}" for name in ("exact", "statistics", "calibration")),
        *(f"metrics/test_{name}" for name in ("class_scores", "label_sets", "prevalence")),
        "decisions/test_goals",
    ),
    "_tables": (
        *OF_TABLES,
        *(f"tables/test_{name}" for name in ("score_grid", "saved_format", "storage")),
        *(f"tables/test_{name}" for name in ("class_areas", "label_counts", "quick_figures")),
        "tables/test_empty_and_equal",
        "tables/test_many_scores",
    ),
    "_decisions": (
        *(f"decisions/test_{name}" for name in ("thresholds", "requirements", "goals")),
        *(f"decisions/test_{name}" for name in ("threshold_in_use", "guaranteed_cuts", "pricing")),
        *(f"decisions/test_{name}" for name in ("resampled_choices", "optimism", "following")),
        "decisions/test_convex_hull",
        "tables/test_refusals",
    ),
    "_intervals": (
        *(f"intervals/test_{name}" for name in ("paired", "student", "dealt_cases")),
        *(f"intervals/test_{name}" for name in ("areas", "binomial", "bootstrap", "delta")),
        *(f"intervals/test_{name}" for name in ("dispatch", "estimate", "resampled_counts")),
        *(f"intervals/test_{name}" for name in ("sample_size", "spread", "tails", "totals")),
        *(f"intervals/test_{name}" for name in ("difference", "two_models", "several_models")),
        *(f"intervals/test_{name}" for name in ("joint_resamples", "corrected_t", "two_shares")),
    ),
}
TOO_SLOW = ("megabytes", "forked_child", "polars_would_hang", "does_not_import_scipy")
EXAMPLES = 10  # for each property test

# How a mutant's process may end. With any other exit status it counts as a survivor.
FAILED = (1,)
CRASHED = (-signal.SIGSEGV, -signal.SIGABRT)
HUNG = (-signal.SIGPROF, -signal.SIGALRM)
DEAD = FAILED + CRASHED + HUNG


def undecorated(source: str) -> str:
    """The same module without `@property` and the like, under which mutmut changes nothing."""
    lines = [*source.splitlines(), ""]
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and len(node.decorator_list) == 1:
            (decorator,) = node.decorator_list
            name, indent = ast.unparse(decorator), " " * node.col_offset
            if name not in ("classmethod", "staticmethod"):
                assert not lines[node.end_lineno], f"a blank line must follow {node.name}"
                lines[decorator.lineno - 1] = ""
                lines[node.end_lineno] = f"{indent}{node.name} = {name}({node.name})"
    return "\n".join(lines) + "\n"


def make_mutants(*, afresh: bool) -> None:
    """Copy the project and mutate the copy. Untouched files keep their mutants and verdicts."""
    if afresh:
        shutil.rmtree(WORK, ignore_errors=True)
    patterns = [f"src/fourfold/{package}/*.py" for package in TESTS]
    for stale in ("src", "mutants/tests"):
        shutil.rmtree(WORK / stale, ignore_errors=True)
    for folder in ("src/fourfold", "tests"):
        shutil.copytree(ROOT / folder, WORK / folder, dirs_exist_ok=True)
    shutil.copy(ROOT / "pyproject.toml", WORK)
    os.chdir(WORK)
    for path in (path for pattern in patterns for path in Path().glob(pattern)):
        path.write_text(undecorated(path.read_text("utf-8")), "utf-8")
        shutil.copystat(ROOT / path, path)
    Path("setup.cfg").write_text(
        "[mutmut]\nsource_paths = src\nuse_git_change_detection = false\n"
        "track_dependencies = false\nonly_mutate = " + "\n  ".join(patterns)
    )
    reset_config()
    Path("mutants/mutmut-stats.json").unlink(missing_ok=True)
    with mutmut.CatchOutput():
        mutmut.copy_src_dir()
        mutmut.copy_also_copy_files()
        mutmut.setup_source_paths()
        mutmut.create_mutants(1)


def forget_what_was_worked_out() -> None:
    """Empty the caches and build the catalog again, or a mutant of either would never run."""
    from fourfold._metrics import catalog, count_arrays, prevalence, statistic

    statistic._named.cache_clear()
    count_arrays._compiled.cache_clear()
    prevalence.depends_on_prevalence.cache_clear()
    again = {"__name__": catalog.__name__}
    exec(catalog.__loader__.get_code(catalog.__name__), again)
    for entry, rebuilt in zip(catalog.METRICS, again["METRICS"], strict=True):
        vars(entry).clear()
        vars(entry).update(vars(rebuilt))


class CollectedOnce(TestRunner):
    """A pytest plugin that runs mutmut inside one session, and is mutmut's test runner."""

    def __init__(self, wanted: list[str]) -> None:
        self.wanted = wanted
        self.items: dict[str, pytest.Item] = {}
        self.failure = None
        self.formulas: dict[str, int] = {}

    def pytest_sessionstart(self) -> None:
        """Try few examples, and stop at the first that fails."""
        hypothesis.settings.register_profile(
            "mutation",
            hypothesis.settings.get_profile("repeatable"),
            max_examples=EXAMPLES,
            phases=[hypothesis.Phase.explicit, hypothesis.Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        hypothesis.settings.load_profile("mutation")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> object:
        """Note a failure without the cost of describing it."""
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            self.failure = call.excinfo
        outcome = "skipped" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        """Hand over to mutmut."""
        from fourfold._kernels import backend

        assert Path(backend.__file__).is_relative_to(WORK), "the tests do not import the mutants"
        assert backend.name() == "compiled", "the tests need both kinds of kernels"
        assert not session.testsfailed, "the tests cannot be collected"
        self.items = {item.nodeid: item for item in session.items}
        isolation.PytestRunner = lambda: self
        isolation.register_timeout = lambda **_: None  # `run_tests` times each test instead
        workers = int(os.environ.get("WORKERS") or os.cpu_count() or 1)
        mutmut._run(self.wanted, workers)
        self.formulas = dict(self.try_formulas())
        return True

    def passes(self, test: str) -> bool:
        """Run one test."""
        item, self.failure = self.items[test], None
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return self.failure is None

    def run_stats(self, *, tests: object) -> int:
        """Record which functions each test reaches, and how long it takes."""
        for test, item in self.items.items():
            state()._stats.clear()
            forget_what_was_worked_out()
            start = process_time()
            if not self.passes(test):
                print(test, self.failure.getrepr(style="short"))
                return 1
            state().duration_by_test[test] = process_time() - start
            for function in state()._stats:
                if f"{item.path.parent.name}/{item.path.stem}" in TESTS[function.split(".")[1]]:
                    state().tests_by_mangled_function_name[function].add(test)
        return 0

    def run_clean_tests(self, *, tests: object) -> int:
        """The control: without a mutant, the tests pass when run as they are for one."""
        status = self.forked(lambda: self.run_tests(mutant_name="control", tests=list(self.items)))
        print(f"Exit status {status}. A test that failed is named in {WORK}/killers/control.")
        return status

    def run_forced_fail(self) -> int:
        """The other control: the run fails when every mutated function raises."""
        return self.forked(lambda: self.run_tests(mutant_name="raises", tests=list(self.items)))

    def run_tests(self, *, mutant_name: str, tests: list[str]) -> int:
        """In a forked process: 1 at the first failure, starting with the likeliest tests."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if sys.platform == "linux":  # a mutant can ask for any amount of memory
            resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
        try:
            forget_what_was_worked_out()
        except Exception:
            return 1  # the package could not have been imported
        log = WORK / "killers" / mutant_name.partition("__mutmut_")[0]
        kills = Counter(log.read_text("utf-8").splitlines() if log.exists() else ())
        return self.first_failure(sorted(tests, key=lambda test: -kills[test]), log)

    def first_failure(self, tests: list[str], log: Path) -> int:
        """1 if a test fails. One that spins or waits for far too long ends the process."""
        for test in tests:
            signal.setitimer(signal.ITIMER_PROF, 3 + 10 * state().duration_by_test[test])
            signal.alarm(60)
            if not self.passes(test):
                log.parent.mkdir(exist_ok=True)
                with log.open("a", encoding="utf-8") as file:
                    print(test, file=file)
                return 1
        return 0

    @staticmethod
    def forked(job) -> int:
        """The exit status of a job in a process of its own."""
        if not (child := os.fork()):
            try:
                os._exit(job())
            finally:
                os._exit(2)
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def try_formulas(self):
        """The catalog's formulas are text, so mutmut's changes are made to them here."""
        from fourfold._metrics.catalog import METRICS, CountMetric

        set_mutant_under_test("")
        metrics = [metric for metric in METRICS if isinstance(metric, CountMetric)]
        tests = [test for test in self.items if "test_counts" in test]
        for entry in dict.fromkeys([*metrics, *(t for metric in metrics for t in metric.needs)]):
            formula = entry.formula
            module, mutations, *_ = create_mutations("formula", formula)
            for mutation in mutations:
                changed = module.deep_replace(mutation.original_node, mutation.mutated_node)
                vars(entry)["formula"] = changed.code
                status = self.forked(lambda: self.first_failure(tests, WORK / "killers/formulas"))
                yield f"{formula} -> {changed.code}", status
            vars(entry)["formula"] = formula


def verdicts() -> dict[str, tuple[Path, int | None]]:
    """Each mutant's file, and the exit status of its process."""
    found = {}
    for path in sorted(mutmut.walk_mutatable_files()):
        (data := SourceFileMutationData(path=path)).load()
        found |= {name: (path, status) for name, status in data.exit_code_by_key.items()}
    return found


def report(formulas: dict[str, int]) -> float:
    """Print the table, write out the survivors, and return the share killed."""
    statuses: dict[str, list[int | None]] = {}
    with (WORK / "survivors.txt").open("w", encoding="utf-8") as file:
        for name, (path, status) in verdicts().items():
            statuses.setdefault(path.parent.name, []).append(status)
            if status not in (*DEAD, None):
                diff = get_diff_for_mutant(name, path=path).splitlines()[2:]
                changes = (line for line in diff if line.startswith(("-", "+")))
                print(name + (" (not reached)" if status else ""), *changes, sep="\n", file=file)
        print(*(name for name in formulas if formulas[name] not in DEAD), sep="\n", file=file)
    statuses["formulas"] = list(formulas.values())
    statuses["all"] = [status for group in statuses.values() for status in group]
    print(f"\n{'':10}{'mutants':>9}{'failed':>9}{'crashed':>9}{'hung':>9}{'survived':>9}   killed")
    for group, found in statuses.items():
        dead = [sum(status in kind for status in found) for kind in (FAILED, CRASHED, HUNG)]
        cells, share = (len(found), *dead, len(found) - sum(dead)), sum(dead) / len(found)
        print(f"{group:10}" + "".join(f"{cell:9,}" for cell in cells) + f"{share:9.2%}")
    print(f"The goal is {GOAL:.0%}. The survivors are in {WORK.relative_to(ROOT)}/survivors.txt.")
    return share


def main(patterns: list[str]) -> int:
    """0 if enough of the mutants die."""
    os.environ.pop("FOURFOLD_KERNELS", None)  # the kernels' tests switch between both kinds
    make_mutants(afresh=not patterns)
    wanted = [
        name
        for name, (_, status) in verdicts().items()
        if status not in DEAD and any(fnmatch(name, pattern) for pattern in patterns)
    ]
    if patterns and not wanted:
        sys.exit("No living mutant has such a name.")
    files = sorted({f"mutants/tests/{name}.py" for names in TESTS.values() for name in names})
    options = ["-o", "addopts=", "--assert=plain", "--capture=no", f"--basetemp={WORK / 'temp'}"]
    options += ["-o", "tmp_path_retention_policy=none", "-k", f"not ({' or '.join(TOO_SLOW)})"]
    for plugin in ("terminal", "cacheprovider", "hypothesispytest", "xdist", "faulthandler"):
        options += ["-p", f"no:{plugin}"]
    runner = CollectedOnce(wanted)
    if pytest.main([*files, *options], plugins=[runner]) or not runner.formulas:
        sys.exit("The run did not finish.")
    return int(report(runner.formulas) < GOAL)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
