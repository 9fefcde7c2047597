"""Whether two models differ in one period by more than their difference wanders from day to day."""

from dataclasses import field

from fourfold._data.timeline import History
from fourfold._intervals.estimate import implied_standard_error
from fourfold._intervals.time_series import Periods, TimeSeries
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._report.comparison.contrast import Contrast
from fourfold._support.records import record


@record()
class ComparedPeriods:
    """The differences between models over the periods of one history."""

    history: History
    _periods: dict[tuple[Contrast, Statistic], Periods] = field(default_factory=dict, init=False)

    def differ_in(self, rows: Array, overall: Contrast, statistic: Statistic, alpha: float) -> bool:
        """Whether two models differ beyond day-to-day noise in the period that has some rows.

        `overall` is their contrast on all the cases, and `alpha` the two-sided error rate.
        """
        key = overall, statistic
        if key not in self._periods:
            series = self._series(overall, statistic)
            self._periods[key] = Periods(series, self.history.periods)
        days = self.history.timeline.days_of(rows)
        return self._periods[key].tail_against_zero(days) <= alpha / 2

    def _series(self, overall: Contrast, statistic: Statistic) -> TimeSeries:
        """Two models' difference in a statistic over time. A total is taken for each case."""
        cases = overall.a.evaluation.cases

        def divisor(rows: Array) -> float:
            """What makes the statistic comparable between sets of rows of different sizes."""
            return 1 if statistic.metric.is_ratio else cases.design.weights.take(rows).total

        def difference_in(rows: Array) -> float:
            """The later model's value less the earlier one's, in the rows at some positions."""
            part = overall.take(rows)
            of_a, of_b = (
                model.pooled(statistic) * model.scale_from(model, statistic)
                for model in (part.a, part.b)
            )
            return (of_b - of_a) / divisor(rows)

        rows = self.history.rows
        change = overall.take(rows).difference(statistic).change
        standard_error = implied_standard_error(change, overall.settings) / divisor(rows)
        timeline = self.history.timeline
        return TimeSeries.of_statistic(difference_in, standard_error, cases, timeline, rows)
