"""regsel compare"""

from regsel.analysis.applicable import require_applicable, require_real_drops
from regsel.analysis.comparison.compare import Entry, compare
from regsel.analysis.comparison.record import comparison_record
from regsel.analysis.design.build import build_design
from regsel.analysis.model import fit_terms
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.analysis.views.dataset import rows_notes, suspect_codes
from regsel.cli.call import Call, Result
from regsel.data.errors import RegselError


def run(call: Call) -> Result:
    formulas, methods = call.arguments.formulas or [None], call.arguments.methods or ["full"]
    if len(formulas) * len(methods) < 2:
        raise RegselError(
            "A comparison needs at least two models.", "Repeat --formula, or give -y and repeat --method."
        )
    plans = [[updated(call.plan, {"formula": f, "method": m}) for m in methods] for f in formulas]
    for own in plans:
        require_applicable(own[0], methods)
    entries, designs, test = [], [], None
    remarks: list[str] = []
    for own in plans:
        design = build_design(call.dataset, own[0], test, call.job)
        if design.test is not None and call.plan.split.test_file:
            test = design.test.source.dataset  # read once
        designs.append(design)
    require_real_drops(designs, methods)
    for number, (design, own) in enumerate(zip(designs, plans, strict=True), 1):
        remarks += rows_notes(design) + suspect_codes(design)
        design.summarise(call.job)
        for plan in own:
            method = plan.search.method
            model = fit_terms(design) if method == "full" else run_search(design, plan, call.job).chosen
            call.job.check()
            name = [f"M{number}"] * (len(formulas) > 1) + [method] * (len(methods) > 1)
            entries.append(Entry(" ".join(name), model, plan))
    for remark in dict.fromkeys(remarks):
        call.tell(remark)
    found = compare(entries, call.plan, call.job)
    return Result(found.sections, lambda: comparison_record(found))
