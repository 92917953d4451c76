"""Gabor filters and Gaussian pooling as matrix products, which beat FFTs on pictures this small."""

import numpy as np

from nearspan.core.arrays import Floats


def _folded(size: int, centres: Floats, taps: Floats, positions: Floats) -> Floats:
    """Sum taps that fall outside a line of `size` pixels onto their mirror images inside it."""
    folded = np.mod(positions, 2 * size).astype(int)
    matrix = np.zeros((size, len(centres)))
    np.add.at(matrix, np.minimum(folded, 2 * size - 1 - folded), taps.T)
    return matrix.T.astype(np.float32)


def gabor_matrix(size: int, centres: Floats, sigma: float, frequency: float = 0, phase: float = 0) -> Floats:
    """(centres, size): a Gaussian window times cos(frequency · offset − phase) about each centre. Edges reflect."""
    reach = int(4 * sigma + 1)
    positions = np.arange(np.floor(centres.min()) - reach, np.ceil(centres.max()) + reach + 1)
    offsets = positions - centres[:, None]
    # Cutting the window keeps subnormal numbers, which are slow, out of the products.
    window = np.exp(-0.5 * (offsets / sigma) ** 2) * (np.abs(offsets) <= reach)
    taps = window / window.sum(1, keepdims=True) * np.cos(frequency * offsets - phase)
    return _folded(size, centres, taps, positions)
