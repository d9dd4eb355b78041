"""regsel predict"""

import sys

from regsel.analysis.predict import MOST_ALIGNED_ROWS, Predictions, new_rows
from regsel.analysis.storage.models import open_model
from regsel.cli.call import Call
from regsel.cli.saving import write_chunks


def run(call: Call) -> None:
    arguments = call.arguments
    model = open_model(arguments.model)
    dataset = new_rows(model, call.plan.source, call.job, arguments.carry)
    predictions = Predictions(model, dataset, arguments.level, arguments.carry)
    for_a_person = not arguments.output and sys.stdout.isatty() and dataset.row_count <= MOST_ALIGNED_ROWS
    format = arguments.format or ("table" if for_a_person else "csv")
    write_chunks(call, predictions.chunks(format, call.job))
    if format in ("csv", "json"):  # the other formats hold these remarks themselves
        for remark in (*(note.message for note in dataset.notes), predictions.summary, *predictions.notes):
            call.tell(remark)
