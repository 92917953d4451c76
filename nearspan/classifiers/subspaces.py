"""LRC and RRC: the distance to the span of a subject's samples, without a ridge and with one."""

import numpy as np

from nearspan.classifiers.classifier import Classifier
from nearspan.classifiers.templates import TemplateTable
from nearspan.core.arrays import Floats, Ints, equal_runs, starts_of

# A direction with less than this share of the strongest one's energy is float32 rounding between near-copies.
RANK_TOLERANCE = 1e-9
RRC_RIDGE = 0.3  # USPS, 200 a digit: 95.7%, against 91.4% at the paper's 0.01


def span_templates(samples: Floats, ridge: float, directions: int) -> Floats:
    """Rows T for each stack of samples X (..., count, dims), with ‖z‖² − ‖Tz‖² the error of rebuilding z from X.

    With no ridge they are an orthonormal basis (LRC; Chen et al. 2012, eq. 5-7). With one, each direction of energy e
    leaves a share ridge / (e + ridge) of itself in the residual (RRC, eq. 20-22). Only the leading `directions` count,
    and more samples than that have only the energy of so many. The result has the shape of `samples`, with
    zeros in the rows left over.
    """
    x = samples.astype(np.float64)
    count, dims = x.shape[-2:]
    energy, vectors = np.linalg.eigh(x @ x.mT if count <= dims else x.mT @ x)
    energy, vectors = energy[..., ::-1][..., :directions], vectors.mT[..., ::-1, :][..., :directions, :]
    keep = energy > RANK_TOLERANCE * energy[..., :1]
    energy = np.where(keep, energy, 1)
    ridge *= max(count / directions, 1)
    gain = keep * np.sqrt(1 - (ridge / (energy + ridge)) ** 2)
    leading = (vectors * (gain / np.sqrt(energy))[..., None]) @ x if count <= dims else vectors * gain[..., None]
    templates = np.zeros(samples.shape, np.float32)
    templates[..., : leading.shape[-2], :] = leading
    return templates


class LinearRegression(Classifier, name="lrc"):
    uses_spans = True
    ridge_form = "rrc"

    def templates(self, samples: Floats, counts: Ints, copies: int) -> Floats:
        ridge, directions = self._ridge, self.recipe.directions * copies
        if not ridge:
            directions = min(directions, max(samples.shape[2] // 2, 1))
        templates = np.zeros(samples.shape, np.float32)
        for rows in equal_runs(starts_of(counts), counts, 4096 // samples.shape[1]):
            templates[rows] = span_templates(samples[rows].swapaxes(1, 2), ridge, directions).swapaxes(1, 2)
        return templates

    def errors(self, table: TemplateTable, probes: Floats) -> Floats:
        products = table.products(probes)
        return 1 - table.reduce(np.add, np.square(products, out=products))

    @property
    def _ridge(self) -> float:
        return 0.0


class RidgeRegression(LinearRegression, name="rrc"):
    @classmethod
    def usual_ridge(cls, preset: float | None) -> float | None:
        return preset or RRC_RIDGE

    @property
    def _ridge(self) -> float:
        return self.span_ridge
