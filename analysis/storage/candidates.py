"""Checks on candidate terms that come from a file."""

import math

import msgspec

from regsel.analysis.design.syntax import names_in, parse
from regsel.analysis.design.terms import Candidates


def candidates_from(table: object) -> Candidates:
    return checked(msgspec.convert(table, Candidates))


def checked(candidates: Candidates) -> Candidates:
    """Raises ValueError unless every index leads somewhere."""
    variables, terms = candidates.variables, candidates.terms
    for variable in (candidates.response, *variables):
        if not variable.sources or names_in(parse(variable.code)) != variable.sources:
            raise ValueError(f"{variable.label} does not read the columns that it names")
        if not (math.isfinite(variable.shift) and 0 < variable.scale < math.inf):
            raise ValueError(f"{variable.label} has no valid shift and scale")
    for column in candidates.columns:
        if not column.parts or not all(
            0 <= index < len(variables) and 0 <= k < (len(variables[index].levels) or 1000)
            for index, k in column.parts
        ):
            raise ValueError(f"{column.name} is made of no known variable")
    edges = [0, *(term.stop for term in terms)]
    in_order = all(
        edges[t] == term.start < term.stop and all(0 <= need < t for group in term.needs for need in group)
        for t, term in enumerate(terms)
    )
    forced_exist = all(0 <= t < len(terms) for t in candidates.forced)
    if not (in_order and forced_exist and edges[-1] == len(candidates.columns)):
        raise ValueError("its terms do not match its columns")
    return candidates
