"""Telling what a table with words for a header has counted."""

import numpy as np

from mailguard.table import Table

_COLUMNS_COMPARED = 300
_LEAST_PAIRS = 10


def counts_words(table: Table) -> bool:
    """Whole numbers under names that are single words."""
    are_words = 2 * sum(name.isalpha() for name in table.columns) > len(table.columns)
    return are_words and bool(((table.values >= 0) & (table.values % 1 == 0)).all())


def counts_substrings(table: Table) -> bool:
    """Whether each "the" was also counted as a "he" and an "e", as in the DNN-CNN paper's table."""
    words = list(zip(table.columns[:_COLUMNS_COMPARED], table.values.T, strict=False))
    holds = [
        bool((of_part >= of_whole).all())
        for whole, of_whole in words
        for part, of_part in words
        if part != whole and part in whole and of_whole.any()
    ]
    return len(holds) >= _LEAST_PAIRS and bool(np.mean(holds) > 0.9)
