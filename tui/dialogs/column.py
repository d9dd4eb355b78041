"""One column's type, reference level and missing codes."""

from typing import TYPE_CHECKING, Any

from regsel.analysis.settings import Setting
from regsel.tui.dialogs.form import Form, Retry, field

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench

_AS_READ, _NUMBERS, _FACTOR = "as read", "numbers", "factor"


def column_form(bench: "Workbench", name: str) -> Form:
    plan, prefix = bench.plan, f"{name}="
    terms, read = plan.terms, plan.source.read
    variables = bench.design.candidates.variables if bench.design else ()
    levels = next((v.levels for v in variables if v.kind == "factor" and v.sources == (name,)), ())
    kind = _NUMBERS if name in read.numeric else _FACTOR if name in terms.factor else _AS_READ
    type_help = "as numbers, any cell that is no number becomes missing"
    fields: dict[Setting, str] = {field("type", "Type", type_help, (_AS_READ, _NUMBERS, _FACTOR)): kind}
    if levels:
        fields[
            field("reference", "Reference level", "the level that the others are measured from", levels)
        ] = levels[0]
    codes = [code.removeprefix(prefix) for code in read.missing if code.startswith(prefix)]
    fields[field("codes", "Missing codes", "values that mean missing in this column, with ; between")] = (
        "; ".join(codes)
    )

    def submit(values: dict[str, Any], retry: Retry) -> None:
        def others(entries: tuple[str, ...]) -> list[str]:
            return [entry for entry in entries if entry != name and not entry.startswith(prefix)]

        reference = terms.reference if values["type"] == kind else others(terms.reference)
        if levels and values["type"] == kind and values["reference"] != levels[0]:
            reference = [*others(terms.reference), prefix + values["reference"]]
        bench.edit(
            failed=retry,
            numeric=others(read.numeric) + [name] * (values["type"] == _NUMBERS),
            factor=others(terms.factor) + [name] * (values["type"] == _FACTOR),
            missing=others(read.missing)
            + [prefix + c.strip() for c in values["codes"].split(";") if c.strip()],
            reference=reference,
        )

    return Form(name, fields, submit)
