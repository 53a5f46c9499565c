"""Dividing examples into parts, stratified, with each group of duplicates on one side."""

from collections.abc import Sequence

import numpy as np

from mailguard.arrays import Flags, Indices


def deal(groups: Indices, is_spam: Flags, shares: Sequence[float], seed: int) -> Indices:
    """For each example the part that it goes to. Each part gets about its share of either class.

    scikit-learn's StratifiedGroupKFold has only equal shares.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    spam = np.bincount(group_of, is_spam)
    members = np.column_stack([sizes - spam, spam])
    order = np.random.default_rng(seed).permutation(len(sizes))
    held, part_of = np.zeros((len(shares), 2)), np.zeros(len(sizes), dtype=np.intp)
    # The largest go first, so that single examples can even the parts out.
    for group in order[np.argsort(-sizes[order], kind="stable")]:
        part_of[group] = part = np.argmin(held[:, members[group].argmax()] / shares)
        held[part] += members[group]
    return part_of[group_of]
