"""Cosines with very many unit vectors, estimated from one bit for each of some random hyperplanes.

A vector is kept as the side of each plane that it lies on, and the probe is not rounded. That estimate is unbiased, and
its error is known (Gao and Long 2024, RaBitQ). faiss scans the bits four at a time, as a product quantiser whose
sixteen centroids are the patterns of four signs. They lie in an inverted file of one list, since only that kind of
index can be asked for all the codes above a bound.
"""

import math
from typing import Any

import numpy as np

from nearspan.core.arrays import Floats, Inputs, Ints

GROUP = 4  # bits that faiss looks up at once
BLOCK = 32  # codes that it scans together
# The variance that a bit leaves across the vector and along it, for a squared cosine of 0 and of 1.
ACROSS, ALONG = math.pi / 2 - 1, math.pi / 2 - 1.5


def hyperplanes(dims: int, bits: int) -> Floats:
    """(dims, bits) seeded unit normals. Each `dims` of them are orthogonal, which lowers the error."""
    rng = np.random.default_rng(0)
    frames = [np.linalg.qr(rng.standard_normal((dims, min(dims, bits))))[0] for _ in range(math.ceil(bits / dims))]
    return np.hstack(frames)[:, :bits].astype(np.float32)


def encode(sides: Floats) -> Inputs:
    """uint8 (n, bits / 8), from the products (n, bits) of vectors and planes."""
    return np.packbits(sides > 0, axis=1, bitorder="little")


class SignCodes:
    """The leading `bits` of each code, numbered in the order that they were added."""

    def __init__(self, dims: int, bits: int) -> None:
        import faiss  # Only a very large gallery pays for loading it.

        self._faiss, self.bits = faiss, bits
        self._index = self._packed(np.empty((0, bits // 8), np.uint8))
        # The mean of |x · plane| over all unit x.
        self._scale = bits * math.exp(math.lgamma(dims / 2) - math.lgamma((dims + 1) / 2)) / math.sqrt(math.pi)
        partial = bits % dims  # Planes that make no whole frame miss some of the probe.
        self._across = ACROSS + partial * (1 - partial / dims) / bits

    @property
    def nbytes(self) -> int:
        return self._index.ntotal * (self.bits // 8 + np.int64().nbytes)

    def add(self, codes: Inputs) -> None:
        codes = np.ascontiguousarray(codes[:, : self.bits // 8])
        if self._index.ntotal:
            self._faiss.omp_set_num_threads(1)
            self._index.add(np.unpackbits(codes, axis=1, bitorder="little").astype(np.float32) * 2 - 1)
        else:
            self._index = self._packed(codes)

    def wipe(self, numbers: Ints) -> None:
        """Overwrite these codes where they lie. Noise, unlike zeros, does not make them all near to one probe."""
        packer, stored = self._index.get_CodePacker(), self._index.invlists.get_codes(0)
        size = math.ceil(self._index.ntotal / BLOCK) * packer.block_size
        blocks = self._faiss.rev_swig_ptr(stored, size).reshape(-1, packer.block_size)
        noise = np.random.default_rng(numbers[:1]).integers(256, size=(len(numbers), self.bits // 8), dtype=np.uint8)
        for number, code in zip(numbers.tolist(), noise, strict=True):
            block, offset = divmod(number, packer.nvec)
            packer.pack_1(code, offset, blocks[block : block + 1])

    def nearest(self, sides: Floats, count: int) -> tuple[Ints, Floats]:
        """The numbers of the codes nearest to a unit probe, given its products with the planes, and their cosines."""
        self._faiss.omp_set_num_threads(1)  # It holds for the calling thread alone. Requests are what runs in parallel.
        products, numbers = self._index.search(sides[None, : self.bits], min(count, self._index.ntotal))
        return numbers[0], products[0] / self._scale

    def above(self, sides: Floats, cosine: float) -> Ints:
        """The numbers of all the codes whose estimate is above a positive cosine."""
        self._faiss.omp_set_num_threads(1)
        return self._index.range_search(sides[None, : self.bits], cosine * self._scale)[2]

    def variance(self, cosine: float) -> float:
        """That of an estimate, where this is the true cosine."""
        return (self._across * (1 - cosine**2) + (ALONG + (self._across - ACROSS) / 2) * cosine**2) / self.bits

    def _packed(self, codes: Inputs) -> Any:
        faiss, groups = self._faiss, self.bits // GROUP
        centre = faiss.IndexFlatIP(self.bits)
        centre.add(np.zeros((1, self.bits), np.float32))
        plain = faiss.IndexIVFPQ(centre, self.bits, 1, groups, GROUP, faiss.METRIC_INNER_PRODUCT)
        signs = (np.arange(2**GROUP)[:, None] >> np.arange(GROUP) & 1) * 2 - 1
        faiss.copy_array_to_vector(np.tile(signs.ravel(), groups).astype(np.float32), plain.pq.centroids)
        plain.is_trained, plain.by_residual = True, False
        plain.add_sa_codes(codes, np.arange(len(codes)))
        packed = faiss.IndexIVFPQFastScan(plain, BLOCK)
        packed.orig_invlists, packed.referenced_objects = None, [centre]  # Otherwise it would keep `plain` too.
        return packed
