"""The table's products and their reductions, in each form that they take, against the plain definition."""

import numpy as np
import pytest

from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import medians, starts_of
from nearspan.networks.products import product

COUNTS = {"equal": [6] * 300, "uneven": [4, 6, 7] * 100, "one huge": [2] * 299 + [900], "few": [3, 1, 2]}


@pytest.mark.parametrize("counts", COUNTS)
@pytest.mark.parametrize("probes, blocks", [(1, 1), (15, 1), (15, 3), (80, 1)])
@pytest.mark.parametrize("has_gaps", [False, True])
def test_each_subject_gets_the_sum_and_the_maximum_of_their_own_rows(counts, probes, blocks, has_gaps):
    rng, counts = np.random.default_rng(0), np.array(COUNTS[counts])
    starts = starts_of(counts[::-1] + 1)[::-1] if has_gaps else starts_of(counts)
    templates = rng.standard_normal(((starts + counts).max(), blocks, 100), np.float32)
    table, asked = TemplateTable(templates, counts, starts=starts), rng.standard_normal((blocks, probes, 100), "f")
    exact = np.einsum("bnd,rbd->bnr", asked, templates, dtype=float)
    for operation in (np.add, np.maximum):
        own = [operation.reduce(exact[..., start : start + n], -1) for start, n in zip(starts, counts, strict=True)]
        assert np.allclose(table.reduce(operation, table.products(asked)), np.stack(own, -1), atol=1e-3)


@pytest.mark.parametrize("sort", [np.float32, np.float64])
def test_a_product_is_the_same_however_its_matrices_lie(sort):
    rng = np.random.default_rng(0)
    few, many = rng.standard_normal((27, 2, 500)).astype(sort).swapaxes(0, 1), rng.standard_normal((2, 500, 200), sort)
    for laid in (many, np.ascontiguousarray(many.mT).mT, many[..., :150]):
        assert product(few, laid).dtype == sort and np.allclose(product(few, laid), few @ laid, atol=1e-3)


@pytest.mark.parametrize("count", [1, 2, 7, 8])
def test_medians_are_numpy_s(count):
    values = np.random.default_rng(0).standard_normal((2, 3, count))
    assert np.allclose(medians(values), np.median(values, axis=2, keepdims=True))
