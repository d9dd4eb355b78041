"""The `regsel` command. Imports only what the named command needs."""

import argparse
import io
import sys
from typing import NoReturn

COMMANDS = {
    "describe": "summarise a table's columns, and the rows that a model would use",
    "collinearity": "exact dependencies, VIF, condition indices and correlations",
    "search": "find candidate models and choose one",
    "fit": "one model with its coefficients and diagnostics",
    "compare": "several formulas side by side, with tests and a recommendation",
    "bootstrap": "bootstrap coefficients, a statistic or a whole search",
    "race": "cross-validate every method on the same folds",
    "simulate": "run a simulation study, or make synthetic data",
    "predict": "apply a saved model to new rows",
    "rows": "write the rows that a model would use, as clean CSV",
    "run": "reproduce a saved plan and its report",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, which the usage of some fifty options would bury."""
        self.exit(2, f"regsel: {message}. For the options, add --help.\n")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):  # the same bytes as -o writes, in any locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = _Parser(
        prog="regsel",
        description="Choose a linear regression model. regsel-tui does the same work on a screen.",
        epilog="For a command's options: regsel COMMAND --help",
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if argv[:1] == [name]:
            from regsel.cli.arguments import add_arguments

            add_arguments(name, command, argv[1:])
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print("regsel", version("regsel"))
        return 0
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return 2

    from regsel.cli.execute import execute

    return execute(arguments)


if __name__ == "__main__":
    sys.exit(main())
