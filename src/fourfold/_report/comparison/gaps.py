"""Each compared model's gaps between the slices and a reference slice."""

from collections.abc import Iterator
from typing import Self, TypeAlias

from fourfold._data.sliced import Sliced
from fourfold._data.slicing import SliceKey, Slicing, slice_name
from fourfold._metrics.statistic import Statistic
from fourfold._report.comparison.ranking import Ranking
from fourfold._report.estimates import signed
from fourfold._report.slices.breakdown import SLICES_SHOWN
from fourfold._report.slices.gaps import Gap, gaps, references
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject
from fourfold._support.records import record

_GapsByModel: TypeAlias = dict[str, dict[str, Gap]]
"""One slice's gaps, by the name of the model and then of the metric."""


@record()
class _SlicingGaps:
    """The gaps of every slice of one slicing, from the slice in the place `reference`."""

    slicing: Slicing
    reference: int
    of_slices: list[_GapsByModel]


@record()
class ModelGaps:
    """The gaps that each model's own report would give, for every way of slicing."""

    ranking: Ranking
    slicings: list[_SlicingGaps]

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self | None:
        """Measure the gaps, if a reference slice was named."""
        models = ranking.models
        if not models.options.reference:
            return None
        chosen = references(models.first.predictions.of_all_rows.cases, models.options.reference)
        slicings = []
        for place, (reference, _) in enumerate(chosen):
            slicing = models.cases.slicings[place]
            of_slices: list[_GapsByModel] = [{} for _ in slicing.keys]
            for name, analysis in models.analyses.items():
                own_gaps = gaps(Sliced(analysis.evaluation, place), reference, models.settings)
                for by_model, by_metric in zip(of_slices, own_gaps, strict=True):
                    by_model[name] = by_metric
            slicings.append(_SlicingGaps(slicing, reference, of_slices))
        return cls(ranking, slicings)

    def blocks(self) -> Iterator[Block]:
        """For each way of slicing, a table of each slice's values less the reference slice's."""
        for slicing_gaps in self.slicings:
            keys = slicing_gaps.slicing.keys
            places = [place for place in range(len(keys)) if place != slicing_gaps.reference]
            if not places:
                continue
            rows: list[list[str]] = []
            for place in places[:SLICES_SHOWN]:
                rows += self._rows(keys[place], slicing_gaps.of_slices[place])
            yield Heading(f"Gaps from {slice_name(keys[slicing_gaps.reference])}")
            yield Table(["", "", *self.ranking.leading], rows, words=(0, 1))
            yield Paragraph(
                "Each is a slice's value less the reference's. (!) is beyond noise for that model. "
                "The JSON report has every gap with its interval.",
                quiet=True,
            )

    def _rows(self, key: SliceKey, by_model: _GapsByModel) -> Iterator[list[str]]:
        """A row for each metric that all the leading models have a gap in, for one slice."""
        of_models = [by_model[name] for name in self.ranking.leading]
        title = slice_name(key)
        for metric in of_models[0]:
            if all(metric in of_model for of_model in of_models):
                statistic = Statistic.named(metric)
                cells = [_gap_text(statistic, of_model[metric]) for of_model in of_models]
                yield [title, statistic.title, *cells]
                title = ""

    def slice_json(self, key: SliceKey) -> JsonObject:
        """A slice's key `gaps`, by model and metric, or `reference` if it is the reference."""
        slicing_gaps = next(known for known in self.slicings if key in known.slicing.keys)
        place = slicing_gaps.slicing.keys.index(key)
        if place == slicing_gaps.reference:
            return {"reference": True}
        by_model = {
            name: {metric: gap.to_dict() for metric, gap in by_metric.items()}
            for name, by_metric in slicing_gaps.of_slices[place].items()
        }
        return {"gaps": by_model}


def _gap_text(statistic: Statistic, gap: Gap) -> str:
    """A gap with its sign, marked if it is beyond noise."""
    text = signed(statistic, gap.difference.value)
    return f"(!) {text}" if gap.is_clear else text
