"""regsel rows"""

from regsel.analysis.report.snippet_rows import rows_as_csv
from regsel.cli.call import Call
from regsel.cli.saving import write_chunks
from regsel.data.errors import RegselError


def run(call: Call) -> None:
    if call.arguments.format not in (None, "csv"):
        raise RegselError(
            "The rows are written as CSV only.", "Use --format csv, or a name that ends in .csv."
        )
    write_chunks(call, rows_as_csv(call.design))
