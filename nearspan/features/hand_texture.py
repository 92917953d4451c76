"""A hand's knuckles: a block of oriented texture for each, which finds its own best shift."""

import numpy as np

from nearspan.core import fitted
from nearspan.core.arrays import Floats, Inputs, lengths
from nearspan.core.prior import Prior
from nearspan.core.recipe import Preset
from nearspan.features.feature import Framing
from nearspan.features.filters import gabor_matrix
from nearspan.features.oriented_texture import Layout, OrientedTexture, Shifts
from nearspan.features.texture import Texture
from nearspan.hands.knuckles import FINGERS, JOINTS, KNUCKLES, cuts_of, detail
from nearspan.hands.quality import FAINT

# Chosen on the first 27 hands of 11k Hands. The wavelengths are long enough to outlast a hand that moves.
HAND_PRESET = Preset((128, 128), "none", "nn")
CUT_LAYOUT = Layout(
    area=64 * 32,
    wavelengths=(5, 8.5, 14),
    cell=4.5,
    coarse=(Shifts((0, -4.4, 4.4), (0, -4.4, 4.4)),),
    fine=(Shifts((-2.2, 2.2), (-2.2, 2.2, -6.6, 6.6)),),
    harmonics=(1, 1.5),
    quiet=0.15,
)
# Creases run across every finger, and its outline along it. What holds over this many pixels is taken off.
COMMON_SIGMA = 5.0


class _CutTexture(OrientedTexture):
    layout = CUT_LAYOUT

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        sigma, sizes = COMMON_SIGMA * self.scale / self.stride, (-(-side // self.stride) for side in self.size)
        self._along, self._over = (gabor_matrix(size, np.arange(size, dtype=float), sigma) for size in sizes)

    def _energy(self, inputs: Inputs) -> Floats:
        energy = super()._energy(inputs)
        energy -= self._over @ energy @ self._along.T
        return energy


class HandTexture(Texture):
    shortest_side = 64
    described_at_once = 2
    shortlist = 8
    blocks_move_alone = True
    # Two people's plasters or rings can be just alike. With two doubted, two plasters and a ring made 5% of strangers'
    # claims pass, and with four, a hand that hides two fingers could not match.
    doubted_blocks = 3

    def __init__(self, framing: Framing) -> None:
        super().__init__(framing)
        self._cut = _CutTexture(Framing((self.size[0] // len(JOINTS), self.size[1] // len(FINGERS))))
        self.coarse_views = self._cut.coarse_views

    @property
    def prior(self) -> Prior:
        return fitted.HAND_TEXTURE

    def samples(self, inputs: Inputs) -> Floats:
        cuts = np.concatenate(cuts_of(inputs))
        return _weighed(self._cut.samples(cuts), cuts, spare=-2)

    def probes(self, inputs: Inputs) -> Floats:
        cuts = np.concatenate(cuts_of(inputs))
        return _weighed(self._cut.probes(cuts), cuts, spare=-1)

    def cosines(self, probe: Inputs, samples: Inputs) -> Floats:
        """How like each of one probe's knuckles is to the same knuckle in any of some samples."""
        views, own = self.probes(probe[None])[0], self.all_samples(samples)[:, 0]
        return (views.swapaxes(0, 1) @ own.transpose(1, 2, 0)).max((1, 2))


def _weighed(textures: Floats, cuts: Inputs, spare: int) -> Floats:
    """Cuts' textures (cuts, views, 1, length) as hands' blocks (hands, views, knuckles, length + 2), of length one.

    A knuckle with faint lines keeps only part of its length. The rest goes to a spare value, which is another for
    samples than for probes, so a cosine is the textures' own times both weights.
    """
    weights = np.minimum(detail(cuts)[0] / FAINT, 1)[:, None]
    blocks = np.zeros((*textures.shape[:2], textures.shape[3] + 2), np.float32)
    np.multiply(textures[:, :, 0], weights[..., None] / lengths(textures[:, :, 0]), out=blocks[..., :-2])
    blocks[..., spare] = np.sqrt(1 - weights**2)
    return blocks.reshape(-1, len(KNUCKLES), *blocks.shape[1:]).swapaxes(1, 2)
