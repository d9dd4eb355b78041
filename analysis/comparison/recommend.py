"""Which model to use: stable coefficients, then prediction error, then assumptions, then the F test.

Each step sets aside the models that are clearly worse, and the first to leave one model decides.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from regsel.analysis.comparison.evidence import Evidence
from regsel.analysis.comparison.ftests import FTest
from regsel.analysis.comparison.stability import STABILITY_LEVEL
from regsel.analysis.inference.assumptions import ON_FITTED
from regsel.analysis.inference.coefficients import listed, t_quantile
from regsel.analysis.output.cells import format_cell
from regsel.analysis.plan import Plan
from regsel.analysis.validation.errors import CvErrors

LEVEL = 0.05
CLEAR_FAILURE = 0.0001  # on the normal scale, just over two standard errors beyond LEVEL

StepName = Literal["stability", "prediction", "assumptions", "F test"]
THRESHOLDS: dict[StepName, str] = {
    "stability": (
        "A model is unstable if its refit on the test rows moves a coefficient by more standard errors than "
        f"chance allows at {STABILITY_LEVEL:.0%} over all coefficients."
    ),
    "prediction": (
        f"An error is clearly lower if the {1 - LEVEL:.0%} interval of the paired difference (about two "
        "standard errors) excludes zero, on the test rows or in CV, and the other does not say the opposite."
    ),
    "assumptions": (
        f"Assumptions are clearly better if a model passes at {LEVEL:.0%} a test that the other fails at "
        f"{CLEAR_FAILURE:.2%}, two standard errors further out, and never the other way round."
    ),
    "F test": (
        f"The smaller model is kept unless the F test rejects it at {LEVEL:.0%}. Terms that a search chose "
        "must also lower the CV error, or stay significant after allowing for the other choices."
    ),
}
_REASONS: dict[StepName, str] = {
    "stability": "the stability of its coefficients",
    "prediction": "its lower prediction error",
    "assumptions": "its better assumptions",
    "F test": "the F test",
}


@dataclass(frozen=True)
class Step:
    name: StepName
    finding: str
    set_aside: tuple[int, ...] = ()


@dataclass(frozen=True)
class Recommendation:
    index: int  # of the entry
    name: str
    decided_by: StepName | None  # None where no step could choose
    separated: bool  # whether any evidence favours it over the last of its rivals
    overfits: bool | None  # None where there is no honest estimate of its prediction error
    headline: str
    overfitting: str
    steps: tuple[Step, ...]  # as far as they were needed

    @property
    def text(self) -> str:
        undecided = self.decided_by is None
        findings = [
            step.finding
            for step in self.steps
            if step.set_aside or step is self.steps[-1] or (undecided and step.name == "prediction")
        ]
        return " ".join([self.headline, *findings, self.overfitting])


def recommend(evidence: Evidence, plan: Plan) -> Recommendation:
    """Of models that are the same on the common rows, one that belongs to the plan comes first."""
    earlier = [entry.model.design.plan.design_key != plan.design_key for entry in evidence.entries]
    left = sorted(range(len(evidence.models)), key=lambda i: (_simplicity(evidence, i), earlier[i]))
    steps: list[Step] = []
    rules: tuple[Callable[[Evidence, list[int]], Step], ...] = _stability, _prediction, _assumptions, _f_test
    for rule in rules:
        if len(left) > 1:
            rivals = left
            steps.append(rule(evidence, left))
            left = [i for i in left if i not in steps[-1].set_aside]
    chosen, name = left[0], evidence.names[left[0]]
    decided_by = steps[-1].name if steps and len(left) == 1 else None
    separated = decided_by is not None
    if not steps:
        headline = f"{name} is the only model."
    elif decided_by is None:
        among = listed([evidence.names[i] for i in left])
        tied = evidence.models[chosen].df == evidence.models[left[1]].df
        headline = (
            f"Nothing separates the models {among}. Use {name}, the {'closest fit' if tied else 'simplest'}."
        )
    elif decided_by == "F test" and not any(
        _rejects(evidence, t) for t in _tests_among(evidence, rivals) if t.other == chosen
    ):
        separated = False
        headline = (
            f"Use {name}. Nothing separates it from the larger models, so the F test keeps the smaller."
        )
    else:
        headline = f"Use {name}, decided by {_REASONS[decided_by]}."
    overfits, overfitting = _overfitting(evidence, chosen)
    return Recommendation(chosen, name, decided_by, separated, overfits, headline, overfitting, tuple(steps))


def _simplicity(evidence: Evidence, index: int) -> tuple[float, float]:
    model = evidence.models[index]
    aic = float(evidence.scores["aic"][index])
    # Rounded, so that two spellings of one model stay in their order.
    return model.df + model.design.intercept, np.inf if np.isnan(aic) else round(aic, 6)


def _p(value: float) -> str:
    return "p < 0.0001" if value < 0.0001 else f"p = {value:.2g}"


def _step(name: StepName, worse: dict[int, str], left: list[int], otherwise: str) -> Step:
    """`worse` has a sentence for each model to set aside. They stay if they are all that is left."""
    if not worse or len(worse) == len(left):
        return Step(name, otherwise)
    more = [f"So too for {len(worse) - 3} more."] if len(worse) > 3 else []
    return Step(name, " ".join([*list(worse.values())[:3], *more]), tuple(worse))


def _stability(evidence: Evidence, left: list[int]) -> Step:
    found = {i: stability for i in left if (stability := evidence.stabilities[i]) is not None}
    if not found:
        return Step("stability", "Stability is not judged, for want of a refit on test rows.")
    worse = {
        i: f"{evidence.names[i]} is unstable: on the test rows its coefficient of {s.coefficient} moves by "
        f"{s.shift:.1f} standard errors, where chance allows {s.limit:.1f}."
        for i, s in found.items()
        if not s.stable
    }
    if len(worse) == len(found):
        return Step(
            "stability", "No refit on the test rows is stable: those rows may differ from the others."
        )
    if not worse:
        largest = max(s.shift for s in found.values())
        return Step("stability", f"All are stable: the largest move is {largest:.1f} standard errors.")
    step = _step("stability", worse, left, "")
    staying = [i for i in left if i not in worse]
    for i in worse:
        if all(any(_lower_errors(evidence, i, j)) for j in staying):
            caveat = f"{evidence.names[i]} still predicts clearly better, if prediction is all that you need."
            return Step("stability", f"{step.finding} {caveat}", step.set_aside)
    return step


def _lower_errors(evidence: Evidence, better: int, worse: int) -> Iterator[str]:
    """The evidence, if any, that one model predicts clearly better than another."""
    for label, held_out in ("test", evidence.test), ("CV", evidence.cv):
        if held_out is None or (label == "test" and evidence.entries[better].chosen_on_test_rows):
            continue
        errors = held_out.common
        gap, error = (float(values[worse]) for values in errors.difference(better))
        needed = _quantile(errors) * error + 1e-9 * errors.rmse[worse]
        if label == "CV" and evidence.treatments[better] == "optimistic":
            needed += errors.rmse[worse] * _gain_by_chance(evidence, better)
        if gap > needed:
            low, high = (format_cell(float(errors.rmse[i]), ".4g") for i in (better, worse))
            yield (
                f"{evidence.names[worse]} predicts clearly worse than {evidence.names[better]}: "
                f"its {label} RMSE is {high} against {low}, a difference with a standard error of "
                f"{format_cell(error, '.2g')}."
            )


def _quantile(errors: CvErrors) -> float:
    return t_quantile(1 - LEVEL, errors.degrees_of_freedom)


def _gain_by_chance(evidence: Evidence, index: int) -> float:
    """The share of an RMSE that choosing among p noise columns takes off: 2·log(p)/n of the RSS each."""
    model = evidence.models[index]
    choices = max(len(model.design.candidates.columns), 1)
    return float(-np.expm1(-min(model.size, choices - model.size) * np.log(choices) / model.design.n))


def _beaten(
    evidence: Evidence, left: list[int], signs: Callable[[Evidence, int, int], Iterator[str]]
) -> dict[int, str]:
    """Each model that a rival beats by some sign and trails by none."""
    found = {(a, b): next(signs(evidence, a, b), "") for a in left for b in left if a != b}
    beaten = {b: sign for (a, b), sign in reversed(found.items()) if sign and not found[b, a]}
    # Name a rival that stays, where there is one.
    return beaten | {
        b: sign for (a, b), sign in found.items() if sign and not found[b, a] and a not in beaten
    }


def _prediction(evidence: Evidence, left: list[int]) -> Step:
    label, held_out = ("CV", evidence.cv) if evidence.cv is not None else ("test", evidence.test)
    if held_out is None:
        return Step("prediction", "Prediction is not judged, for want of held-out rows.")
    step = _step(
        "prediction", _beaten(evidence, left, _lower_errors), left, "No model predicts clearly better."
    )
    errors = held_out.common
    staying = sorted((i for i in left if i not in step.set_aside), key=lambda i: errors.rmse[i])
    if len(staying) < 2:
        return step
    gap, error = (float(values[staying[1]]) for values in errors.difference(staying[0]))
    if not error > 1e-9 * errors.rmse[staying[0]]:
        return step
    closest = (
        f"The {label} RMSE of {evidence.names[staying[0]]} is {format_cell(gap, '.2g')} below that of "
        f"{evidence.names[staying[1]]}, with a standard error of {format_cell(error, '.2g')}."
    )
    return Step("prediction", f"{step.finding} {closest}", step.set_aside)


def _better_assumptions(evidence: Evidence, better: int, worse: int) -> Iterator[str]:
    for passed, failed in zip(evidence.assumptions[better], evidence.assumptions[worse], strict=True):
        same_form = (ON_FITTED in passed.note) == (ON_FITTED in failed.note)
        if same_form and passed.p >= LEVEL and failed.p < CLEAR_FAILURE:
            yield (
                f"{evidence.names[better]} passes the {passed.name} test of {passed.assumption} "
                f"({_p(passed.p)}), which {evidence.names[worse]} fails ({_p(failed.p)})."
            )


def _assumptions(evidence: Evidence, left: list[int]) -> Step:
    worse = _beaten(evidence, left, _better_assumptions)
    return _step("assumptions", worse, left, "No model meets the assumptions clearly better.")


def _tests_among(evidence: Evidence, left: list[int]) -> list[FTest]:
    return [test for test in evidence.f_tests if test.tested in left and test.other in left]


def _rejects(evidence: Evidence, test: FTest) -> bool:
    """A search finds something significant in noise, so its terms must also beat chance or help in CV."""
    larger, smaller = evidence.models[test.other], evidence.models[test.tested]
    if not (test.p < LEVEL and larger.selected and evidence.cv is not None):
        return test.p < LEVEL
    choices = max(len(larger.design.candidates.columns) - smaller.size, test.df[0])
    rmse = evidence.cv.common.rmse
    helps = rmse[test.other] < rmse[test.tested] and evidence.treatments[test.other] != "optimistic"
    return bool(helps or test.p < LEVEL / min(math.comb(choices, test.df[0]), 10**300))


def _f_test(evidence: Evidence, left: list[int]) -> Step:
    tests = _tests_among(evidence, left)
    if not any(test.p >= 0 for test in tests):
        same = bool(tests) and not any(test.df[0] for test in tests)
        return Step("F test", "Their columns span the same space." if same else "No F test applies to them.")

    worse = {
        test.tested: _verdict(evidence, test)
        for test in reversed(tests)
        if test.nested and _rejects(evidence, test)
    }
    rest = _tests_among(evidence, [i for i in left if i not in worse])
    rejected = {(test.tested, test.other): test for test in rest if _rejects(evidence, test)}
    one_way = {a: _verdict(evidence, test) for (a, b), test in rejected.items() if (b, a) not in rejected}
    if {test.tested for test in rest} - one_way.keys():  # or else they reject each other in a circle
        worse |= one_way
    # A larger model goes when it adds nothing significant to a smaller one that stays.
    for test in rest:
        smaller = _simplicity(evidence, test.tested)[0] < _simplicity(evidence, test.other)[0]
        if smaller and test.p >= 0 and not _rejects(evidence, test) and test.tested not in worse:
            worse.setdefault(test.other, _verdict(evidence, test))

    mutual = [
        f"{evidence.names[a]} and {evidence.names[b]} are both rejected against their union, so try a model "
        "with the terms of both."
        for a, b in rejected
        if a < b and a not in worse and b not in worse
    ]
    step = _step("F test", worse, left, "No F test prefers one of them.")
    sentences = [step.finding, *mutual[:1]]
    if any(test.p < LEVEL and evidence.models[test.other].selected for test in tests):
        sentences.append("Terms were selected on these rows, which makes such p-values too small.")
    return Step("F test", " ".join(sentences), step.set_aside)


def _verdict(evidence: Evidence, test: FTest) -> str:
    tested, other = evidence.names[test.tested], evidence.names[test.other]
    verb = "rejects" if test.p < LEVEL else "does not reject"
    by_chance = test.p < LEVEL and not _rejects(evidence, test)
    doubt = ", but a search could find as much in noise, and CV does not bear it out" * by_chance
    return (
        f"The F test {verb} {tested} against {other if test.nested else f'its union with {other}'} "
        f"(F = {format_cell(test.f, '.3g')} on {test.df[0]} and {test.df[1]:,} df, {_p(test.p)}){doubt}."
    )


def _overfitting(evidence: Evidence, index: int) -> tuple[bool | None, str]:
    name, model = evidence.names[index], evidence.models[index]
    fitted = model.typical_sigma
    if np.isnan(fitted):
        return True, f"{name} overfits: it has as many coefficients as rows."
    if (
        evidence.test is not None
        and len(evidence.test.own.weights) > 1
        and not evidence.entries[index].chosen_on_test_rows
    ):
        label, errors = "test", evidence.test.own
        error = np.hypot(errors.se[index], fitted / np.sqrt(2 * model.residual_df))
    elif evidence.cv is not None:
        label, errors = "CV", evidence.cv.own
        error = errors.se[index]
    else:
        return None, "Whether it overfits is unknown, as no rows were held out."
    held_out = float(errors.rmse[index])
    overfits = bool(held_out - fitted > _quantile(errors) * error)
    if not overfits and label == "CV" and evidence.treatments[index] == "optimistic":
        return None, "Whether it overfits is unknown: its CV error is optimistic, and there are no test rows."
    scale = f", both on the scale of {model.design.candidates.response.label}" * bool(evidence.scales[index])
    return overfits, (
        f"{name} {'overfits' if overfits else 'shows no sign of overfitting'}: its {label} RMSE of "
        f"{format_cell(held_out, '.4g')} is {'' if overfits else 'not '}clearly above its residual standard "
        f"error of {format_cell(fitted, '.4g')}{scale}."
    )
