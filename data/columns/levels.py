"""The order and spelling of a factor's levels."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence

_TRUTH = {"true": True, "t": True, "false": False, "f": False}


def sort_levels(levels: Iterable[str]) -> tuple[str, ...]:
    """As R sorts in an English locale: by letter, then by accent, then lower case first."""
    return tuple(sorted(levels, key=_collation_key))


def _collation_key(level: str) -> tuple[object, ...]:
    folded = unicodedata.normalize("NFD", level.casefold())
    letters = [(c.isalpha(), c.isdigit(), c) for c in folded if not unicodedata.combining(c)]
    return letters, folded, level.swapcase()


def number_label(value: float) -> str:
    """The shortest text that reads back as the number; whole numbers have no point."""
    return str(int(value)) if abs(value) < 1e16 and value == int(value) else repr(float(value))


def respell(labels: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """The known level for each label that only spells the same number or truth value another way."""
    logical = all(level.casefold() in _TRUTH for level in known)

    def meaning(label: str) -> object:
        if logical:
            return _TRUTH.get(label.casefold(), {"0": False, "1": True}.get(label, label))
        try:
            return float(label) if len(label) < 16 else label
        except ValueError:
            return label

    spellings: dict[object, list[str]] = {}
    for level in known:
        spellings.setdefault(meaning(level), []).append(level)
    matches = {label: spellings.get(meaning(label), []) for label in set(labels).difference(known)}
    return {label: found[0] for label, found in matches.items() if len(found) == 1}


def merge_truth_values(labels: Collection[str]) -> dict[str, str]:
    """One spelling for true and one for false, in a column that has no other labels."""
    if not all(label.casefold() in ("true", "false") for label in labels):
        return {}
    kept = {label.casefold(): label for label in sort_levels(labels)}
    return {label: kept[label.casefold()] for label in labels if label not in kept.values()}


def near_twins(levels: Sequence[str]) -> tuple[str, str] | None:
    """Two levels that differ only in case, width, inner spaces or a final full stop."""
    seen: dict[str, str] = {}
    for level in levels:
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().rstrip(".").split())
        if len(key) > 1 and seen.setdefault(key, level) != level:
            return seen[key], level
    return None
