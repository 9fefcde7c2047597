"""Whether a report meets the conditions that it is checked against."""

from collections.abc import Sequence

from fourfold._analysis.conditions import Condition
from fourfold._analysis.quantities import NOISE
from fourfold._report.records import Record
from fourfold._wording import option
from fourfold.errors import InputError


def checked(checks: Sequence[Condition], model: Record) -> Record:
    """A report's keys for its checks, if it has any."""
    records = []
    for check in checks:
        if check.name != "cost":
            value = model["metrics"][check.name]["value"]
        elif "cost" in model:
            value = model["cost"]["total"]
        else:
            raise InputError(
                f"{option('check', str(check))} needs costs. Give {option('cost_fp')} or "
                f"{option('cost_fn')}."
            )
        records.append(check_record(check, value) | {"value": value})
    return verdict(records)


def check_record(check: Condition, *values: float | None) -> Record:
    """A check, which passes if all the values meet it. An undefined one never does."""
    noise = NOISE * (abs(check.bound) or (check.name != "cost") / 16)
    passed = all(value is not None and bool(check.is_met(value, noise)) for value in values)
    return condition_record(check) | {"passed": passed}


def verdict(checks: list[Record]) -> Record:
    """The keys that hold the checks and say whether all passed."""
    return {"checks": checks, "passed": all(c["passed"] for c in checks)} if checks else {}


def condition_record(condition: Condition) -> Record:
    """What a check and a requirement both begin with."""
    return {"rule": str(condition), "metric": condition.name}
