"""The opening of a report: what was found, how well it fits, and what to beware of."""

import math
from collections.abc import Iterator

from regsel.analysis.collinearity.assess import Collinearity
from regsel.analysis.comparison.compare import Comparison
from regsel.analysis.design.design import Design
from regsel.analysis.inference.assumptions import assumption_tests
from regsel.analysis.inference.residuals import examine_residuals
from regsel.analysis.job import Job
from regsel.analysis.model import Model
from regsel.analysis.output.blocks import Block, Paragraph, Section
from regsel.analysis.output.cells import counted, format_cell
from regsel.analysis.prediction.portable import method_name
from regsel.analysis.scores import score
from regsel.analysis.views.dataset import suspect_codes
from regsel.analysis.work import Work

EARLIER_MODEL = "The model is from before the latest changes to the response, terms or rows."
_HIGH_VIF = 10


def same_fit(one: Model, other: Model) -> bool:
    return one is other or (
        one.formula == other.formula
        and one.recipe == other.recipe
        and one.design.n == other.design.n
        and math.isclose(one.rss, other.rss)
    )


def summary_section(
    work: Work,
    design: Design,
    model: Model | None,
    collinearity: Collinearity,
    comparison: Comparison | None,
    job: Job,
) -> Section:
    held = "" if design.test is None else f", with {len(design.test):,} held out for testing"
    total = design.account.total
    rows = f"all {total:,} rows" if design.n == total else f"{design.n:,} of the {total:,} rows"
    scope = (
        f"This analysis explains {design.candidates.response.label} from "
        f"{counted(len(design.terms), 'candidate term')}. "
        f"It uses {rows} of {design.rows.source.dataset.name}{held}."
    )
    if model is None:
        blocks: list[Block] = [Paragraph(f"{scope} No model has been chosen yet.")]
    else:
        blocks = [
            Paragraph(f"{scope} {_how_chosen(work, model)}"),
            Paragraph(model.formula, code="r"),
            Paragraph(" ".join([*_quality(work, model), *_verdict(model, comparison)])),
        ]
    earlier = [EARLIER_MODEL] * (design.plan.design_key != work.plan.design_key)
    if cautions := [*earlier, *_cautions(model, collinearity, job)]:
        blocks.append(Paragraph(" ".join(cautions)))
    return Section("Summary", blocks)


def _how_chosen(work: Work, model: Model) -> str:
    what = f"The model has {counted(len(model.terms), 'term')}, fitted by {_lower_first(method_name(model))}."
    origin = work.origin(model)
    if origin is None:
        return f"{what} Its terms were set by hand."
    run = work.runs[origin[0]]
    if run.plan.search.method == "full":
        return f"{what} No terms were selected."
    how = f"chosen by {run.chosen_by}" if model is run.chosen else "picked by hand"
    doubt = " The search did not finish, so better models may exist." * run.path.stopped
    return f"{what} It was {how} from the {_lower_first(run.title)} search ({run.path.summary}).{doubt}"


def _lower_first(title: str) -> str:
    return title if title[:2].isupper() else title[0].lower() + title[1:]


def _quality(work: Work, model: Model) -> Iterator[str]:
    scores = {name: float(values[0]) for name, values in score([model], with_press="never").items()}
    design = model.design
    about = "variance" if design.intercept else "sum of squares about zero"
    weighted = " at the average weight" * bool(design.rows.source.weights)
    sigma = format_cell(model.typical_sigma, ".4g") + weighted
    yield (
        f"It accounts for {100 * scores['r2']:.1f}% of the {about} of {design.candidates.response.label} "
        f"in the rows fitted, with a residual standard error of {sigma}."
    )
    origin = work.origin(model)
    if origin is not None and (cv := work.runs[origin[0]].cv) is not None:
        rmse, se = format_cell(float(cv.rmse[origin[1]]), ".4g"), format_cell(float(cv.se[origin[1]]), ".2g")
        tuned = work.runs[origin[0]].chosen_by.startswith("CV")
        caveat = ", a little optimistic since the same folds chose it" if tuned else ""
        yield f"Its cross-validated RMSE is {rmse} (standard error {se}){caveat}."
    if "test_rmse" in scores:
        steered = origin is not None and work.runs[origin[0]].plan.search.criterion == "test_rmse"
        caveat = ", which flatters it, as those rows chose it" if steered else ""
        yield f"On the test rows its RMSE is {format_cell(scores['test_rmse'], '.4g')}{caveat}."


def _verdict(model: Model, comparison: Comparison | None) -> Iterator[str]:
    if comparison is None or comparison.recommendation is None:
        return
    entries, best = comparison.evidence.entries, comparison.recommendation
    if same_fit(model, entries[best.index].model):
        yield f"Of the {len(entries)} models compared below, it is the one recommended."
    else:
        yield f"Of the {len(entries)} models compared below, another is recommended: {best.name}."


def _cautions(model: Model | None, collinearity: Collinearity, job: Job) -> Iterator[str]:
    if collinearity.exact_fit:
        yield f"The response is an exact function of the predictors: {collinearity.exact_fit}."
    elif copies := list(collinearity.possible_copies)[:3]:
        yield f"Check that the response is not simply copied in {', '.join(copies)}: R² is above 0.99 alone."
    if collinearity.too_wide:
        yield "There are more candidate columns than rows, so many other models fit about as well."
    elif count := len(collinearity.aliases):
        groups = "; ".join(", ".join(alias.terms[:6]) for alias in collinearity.aliases[:3])
        groups += "; …" * (count > 3)
        yield f"Some candidates depend exactly on each other ({groups}); their effects cannot be told apart."
    if model is None:
        return
    yield from suspect_codes(model.design)
    if inflated := [label for label in model.labels if (collinearity.vif.get(label) or 0) > _HIGH_VIF]:
        named = ", ".join(inflated[:6]) + " and others" * (len(inflated) > 6)
        yield f"Other candidates could stand in for {named} (VIF above {_HIGH_VIF} among all candidates)."
    tests = assumption_tests(examine_residuals(model, job))
    if doubts := list(dict.fromkeys(test.assumption.lower() for test in tests if test.p < 0.05)):
        yield f"Tests of the residuals cast doubt on these assumptions: {', '.join(doubts)}."
    if model.selected and model.is_least_squares:
        yield "The terms were selected on the same rows, so the p-values below overstate the evidence."
