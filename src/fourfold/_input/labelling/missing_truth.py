"""What to say of rows without a truth. Dropping them is right only if they are like the rest."""

from fourfold._columns.rows import Outputs
from fourfold._input.labelling.evenness import Labelling
from fourfold._input.labelling.labelled_sample import WHY_REFUSED
from fourfold._options import Options
from fourfold._support.findings import Finding, Findings
from fourfold._support.wording import option, question
from fourfold.errors import InputError

_NOT_FOR_A_SAMPLE = ("multilabel", *WHY_REFUSED, "ignore")


def ask_about_missing_truth(
    fault: str, labelling: Labelling, outputs: Outputs, options: Options
) -> InputError:
    """The question about rows without a truth. `fault` is the sentence that says which."""
    unevenness = labelling.unevenness(outputs)
    sentences = [fault]
    answers = []
    obstacles = [name for name in _NOT_FOR_A_SAMPLE if options.is_given(name)]
    if not obstacles:
        sentences.append(
            f"If nobody labelled those cases, use {option('missing', 'unlabelled')} to estimate "
            "the metrics of all the cases."
        )
        answers.append({"missing": "unlabelled"})
    if not labelling.is_labelled.any():
        sentences.append(f"If another column has the truth, name it with {option('y_true')}.")
    elif unevenness is None:
        sentences.append(f"To leave such rows out, use {option('missing', 'drop')}.")
        answers.append({"missing": "drop"})
    else:
        sentences.append(f"Leaving them out would bias the metrics: {unevenness.in_words}.")
        if obstacles:
            sentences.append(
                f"Leave out {option(obstacles[0])} and use {option('missing', 'unlabelled')}, or "
                "weight each labelled row by the cases that it stands for."
            )
    return question(" ".join(sentences), *answers)


def ask_about_blank_beside_unlabelled(fault: str) -> InputError:
    """The error for a blank in another column than the truth, under `missing="unlabelled"`."""
    return InputError(
        f"{fault} Fill it in, or leave such rows out of the data. To have them dropped or counted "
        f"as wrong, name the {option('strata')}, which may be the predictions' column, and give "
        f"that as {option('missing')}: rows without a truth then still count as unlabelled."
    )


def dropped_rows_differ(labelling: Labelling, outputs: Outputs) -> Findings:
    """A finding if the rows that were dropped for having no truth are unlike those that stay."""
    if unevenness := labelling.unevenness(outputs):
        yield Finding(
            "dropped_rows_differ",
            f"The figures hold only for the labelled rows, which are unlike the rest: "
            f"{unevenness.in_words}. For all the cases, use {option('missing', 'unlabelled')}.",
        )
