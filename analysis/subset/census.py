"""An estimate of the work left in a tree, from a weighted sample of its nodes.

Nodes with the same numbers of fixed and free terms have subtrees of similar size. The more of them the
sample has met, the less likely it is to follow the next, whose weight rises to make up for the others.
The weighted work is then an unbiased estimate (Russian roulette, by stratum).
"""

from typing import NamedTuple

import numpy as np

from regsel.analysis.linalg.compiled import inner_kernel
from regsel.analysis.subset.inverse import Node
from regsel.analysis.subset.terms import FREE, IN, Status
from regsel.data.arrays import Floats

_MULTIPLIER, _MODULUS = 48271, 2**31 - 1  # the minimal standard generator, whose state fits in a float


class Census(NamedTuple):
    met: Floats  # the weight met so far in each stratum; empty when every node is followed
    totals: Floats  # the weighted work, and the last random number
    generosity: float  # about how many nodes of a stratum are followed before sampling starts


NO_CENSUS = Census(np.zeros((0, 0)), np.zeros(2), 1.0)


def make_census(seed: int, generosity: float) -> Census:
    return Census(
        np.zeros((256, 128)), np.array([0.0, np.random.default_rng(seed).integers(1, _MODULUS)]), generosity
    )


@inner_kernel
def is_sampled(census: Census, node: Node, status: Status) -> bool:
    free = fixed = 0
    for state in status:
        free += state == FREE
        fixed += state == IN
    stratum = free % census.met.shape[0], fixed % census.met.shape[1]
    census.met[stratum] += node.weight
    chance = census.generosity * node.weight / census.met[stratum]
    if chance >= 1:
        return True
    census.totals[1] = int(census.totals[1]) * _MULTIPLIER % _MODULUS
    node.weight /= chance
    return bool(census.totals[1] < chance * _MODULUS)
