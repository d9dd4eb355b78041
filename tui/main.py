"""The `regsel-tui` command. Nothing heavy is imported before the first paint."""

import argparse
import os
import sys

from regsel.analysis.options import add_settings, add_table, plan_from
from regsel.analysis.plan import Plan
from regsel.analysis.startup import importing, use_one_blas_thread
from regsel.data.errors import RegselError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="regsel-tui",
        description="Choose a linear regression model on a screen. FILE is a table or a saved plan (.toml).",
        allow_abbrev=False,
    )
    add_table(parser)
    plan = Plan()
    for title, settings in (
        ("terms", plan.terms), ("test rows", plan.split), ("method", plan.search),
        ("cross-validation", plan.cv), ("randomness", plan),
    ):  # fmt: skip
        add_settings(parser, title, settings)
    parser.add_argument("--ascii", action="store_true", help="draw with ASCII characters only")
    parser.add_argument("--threads", type=int, metavar="N", help="default: all cores")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run long work on this Dask cluster")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        plan = plan_from(arguments)
    except RegselError as error:
        parser.exit(2, f"regsel-tui: {error}\n")
    if arguments.file == "-":
        parser.exit(2, "regsel-tui: The app needs standard input for keys. Save the table to a file first.\n")
    use_one_blas_thread()
    sys.setswitchinterval(0.001)  # workers hand the interpreter back to the screen sooner
    os.environ.setdefault("ESCDELAY", "40")
    with importing():
        from regsel.tui.app import RegselApp
        from regsel.tui.terminal import Terminal

    app = RegselApp(plan, arguments.ascii, arguments.threads, arguments.scheduler)
    app.driver_class = Terminal
    app.run(mouse=False)  # leaves the terminal's own text selection working
    app.finish()
    # The work is saved, so do not wait for threads that are importing or loading compiled code.
    os._exit(app.return_code or 0)


if __name__ == "__main__":
    main()
