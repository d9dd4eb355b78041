"""Seeded awkward designs, and the answer to each by brute force."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.plan import Plan
from regsel.analysis.settings import updated
from regsel.data.load import from_frame


def design_of(frame, **settings):
    settings = settings if "formula" in settings else {"response": "y"} | settings
    return build_design(from_frame(frame), updated(Plan(), settings))


def search(design, job=None, **settings):
    plan = updated(design.plan, settings)
    return METHODS[plan.search.method](design, plan, job or Job(executor=SERIAL))


def correlated(n, p, seed=0, signals=5, noise=2.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(n, p))
    for j in range(1, p):
        x[:, j] += 0.8 * x[:, j - 1]
    y = x[:, random.choice(p, signals, replace=False)].sum(axis=1) + noise * random.normal(size=n)
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def awkward_design(seed):
    """Up to 13 terms, with a random mix of all that makes a search go wrong."""
    random = np.random.default_rng(seed)

    def sometimes(chance):
        return random.random() < chance

    n = int(random.integers(6, 13) if sometimes(0.2) else random.integers(20, 45))
    products = int(random.integers(1, 6)) * sometimes(0.5)
    factors = int(random.integers(1, 5)) * sometimes(0.5)
    p = max(int(random.integers(8, 14)) - products - factors, 2)
    x = random.normal(size=(n, p)) + random.choice([0, 0.5, 3]) * random.normal(size=(n, 1))
    if sometimes(0.2) and n > p:  # ill-conditioned in every direction
        u, _, v = np.linalg.svd(x, full_matrices=False)
        x = u * np.logspace(0, -random.uniform(2, 8), p) @ v
    else:
        for _ in range(random.integers(4)):  # duplicates, and exact and near dependencies
            target, *sources = random.permutation(p)[: random.integers(2, 5)]
            error = 10 ** -random.uniform(2, 8) * sometimes(0.5)
            x[:, target] = x[:, sources] @ random.choice([-2, 1, 3], len(sources)) + error * random.normal(
                size=n
            )
    frame = pd.DataFrame(x * 10.0 ** random.integers(-3, 4, p)).add_prefix("x")
    signal = x @ (random.normal(size=p) * (random.random(p) < 0.5))
    if sometimes(0.3):  # a signal that lies in the weakest direction
        signal += np.linalg.svd(x, full_matrices=False)[0][:, -1] * 3
    codes = np.arange(n) % 3
    for i in range(factors):
        levels = int(random.integers(2, 5))
        fresh = random.permutation(np.arange(n) % levels)
        codes = np.where(codes == 1, 0, fresh + 1) if i and sometimes(0.4) else fresh  # a shared level
        frame[f"g{i}"] = [f"level{code}" for code in codes]
        signal += random.normal(size=6)[codes] * sometimes(0.6)
    mains = list(frame)
    terms = list(mains)
    for _ in range(products):
        a, b = random.choice(mains[-4:], 2)
        terms.append(f"{a}:{b}" if a != b else f"I({a}^2)" if a[0] == "x" else a)
    if sometimes(0.1) and len(mains) >= 3:
        terms.append(":".join(mains[-3:]))
    noise = random.choice([1, 1, 1, 0.1, 1e-5, 1e-8, 0]) if signal.std() > 0.01 else 1
    frame["y"] = signal + noise * random.normal(size=n)
    settings = {"hierarchy": str(random.choice(["strong", "weak", "none"]))}
    if sometimes(0.25):
        frame["w"], settings["weights"] = random.uniform(0.1, 5, n), "w"
    if sometimes(0.25) and n > 12:
        settings["force"] = tuple(map(str, random.choice(mains, random.integers(1, 3), replace=False)))
    intercept = "0 + " * sometimes(0.1)
    return design_of(frame, formula=f"y ~ {intercept}{' + '.join(dict.fromkeys(terms))}", **settings)


@dataclass
class AllModels:
    """Every set of terms, indexed by its bits."""

    rss: np.ndarray  # as a share of the total
    size: np.ndarray
    smallest_pivot: np.ndarray
    admissible: np.ndarray
    is_clear: bool  # no model's rank hangs on the exact tolerance

    def index(self, model):
        return sum(1 << t for t in model.terms)

    def rounding(self, *indices):
        """The stated bound on the error of sqrt(RSS / TSS): 1e-10 + 100 ε κ."""
        return 1e-10 + 100 * np.finfo(float).eps / self.smallest_pivot[list(indices)].min()


def brute_force(design):
    """Gram-Schmidt on the rows in extended precision, for all sets of terms at once."""
    rows = design.rows.gathered().weighted.astype(np.longdouble).T
    constant, columns = rows[0], rows[1:]
    before = np.sqrt((columns**2).sum(axis=1, keepdims=True))
    if design.intercept:
        columns = columns - np.outer(columns @ constant / (constant @ constant), constant)
    lengths = np.sqrt((columns**2).sum(axis=1, keepdims=True))
    columns = columns / np.where(lengths > 1e-12 * before, lengths, np.inf)
    order = [*design.forced, *(t for t in range(len(design.terms)) if t not in design.forced)]
    spans = [range(design.terms[t].start, design.terms[t].stop) for t in order]
    left = columns[[*(j for span in spans for j in span), -1]][None]
    bits, size, pivot, adds, is_clear = np.zeros(1, int), np.zeros(1, int), np.ones(1), np.ones(1, bool), True
    for term, span in zip(order, spans, strict=True):
        after, new_size, new_pivot = left, size, pivot
        for _ in span:
            length = np.sqrt((after[:, 0] ** 2).sum(axis=1))
            is_clear &= not ((length > 1e-14) & (length < 1e-9)).any()
            counts = length > 1e-11
            unit = after[:, :1] / np.where(counts, length, np.inf)[:, None, None]
            after = after[:, 1:] - (after[:, 1:] * unit).sum(axis=2, keepdims=True) * unit
            new_size, new_pivot = new_size + counts, np.minimum(new_pivot, np.where(counts, length, 1))
        forced = term in design.forced
        adds = np.r_[adds & (not forced), adds & (forced | (new_size > size))]
        left = np.concatenate([left[:, len(span) :], after])
        bits, size, pivot = np.r_[bits, bits | 1 << term], np.r_[size, new_size], np.r_[pivot, new_pivot]
    by_bits = np.argsort(bits)
    bits, size, adds = bits[by_bits], size[by_bits], adds[by_bits]
    hierarchical = np.ones(len(bits), bool)
    for t, term in enumerate(design.terms):
        for group in term.needs:
            hierarchical &= (bits >> t & 1 == 0) | (bits & sum(1 << member for member in group) != 0)
    admissible = hierarchical & adds & (size <= design.largest_size)
    for t in order[len(design.forced) :]:
        without = bits & ~(1 << t)
        admissible &= ~((without != bits) & hierarchical[without] & (size[without] == size))
    rss = (left[by_bits, 0] ** 2).sum(axis=1).astype(float)
    return AllModels(rss, size, pivot[by_bits].astype(float), admissible, is_clear)


def clear_case(seed):
    """The first design from this seed whose ranks are beyond doubt, with all its models."""
    for attempt in range(100):
        design = awkward_design([seed, attempt])
        is_small = len(design.terms) <= 14 and len(design.candidates.columns) <= 40
        if is_small and (models := brute_force(design)).is_clear:
            return design, models
    raise AssertionError("no clear design")
