"""What a probe and a subject share that is not the person must not count.

Where both are odd in the same blocks, as under sunglasses or before one wall, they are also compared without those
blocks. A member's match hardly changes, since the rest of the face bears it out. A stranger's rested on them and falls.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from nearspan.core.arrays import Floats

# These were chosen with the constants of `features.appearance`. Up to the first share of a block may be odd in both
# pictures, as a collar or a fringe is. Each further 2% halves its weight.
TRIFLE, DISTRUST = 0.03, 32.0
# Harsh light makes a probe odd nearly everywhere, and some of that always meets a subject's by chance. The discount
# sets in where the subject has the first of these shares of the probe's oddness, and is whole from the second.
SHARED_FROM, SHARED_AT = 0.15, 0.35
# Without its odd blocks, a match may fall by this share of its lead over an impostor's.
FREE_SHARE = 0.3
# Any further fall counts so many times: the blocks that remain are few, and would pass strangers too often.
PENALTY = 5.0
# Spreads that blur adds to any two faces, for each unit of softness that both have: 12 to 19 on the same sets.
BLUR_GAIN = 22.0
# Faces that are alike to begin with gain more. So between these, less and less of what remains of a lead counts.
SOFT, TOO_SOFT = 0.12, 0.32
# Impostors' similarities spread by 0.08 to 0.1 of their mean on every set, whitened or not, but for single samples.
SPREAD_OF_MEAN, LEAST_SPREAD = 0.09, 0.03
FEWEST_OTHERS = 4  # subjects that show how a probe's blocks fit an impostor; the feature's own figures fill up to it
ORDER_KEPT = 0.01  # of the differences between subjects that are held down behind the first

# An embedding has no blocks to leave out. On LFW, two faces under like sunglasses, masks or scarves are odd together in
# 0.04 to 0.37 of the picture, and nine in ten pairs of one person's plain photos in under 0.025.
COVERED_FROM, COVERED_AT = 0.025, 0.06
COVER_GAIN = 1.5  # spreads that such a cover adds to the best 1% of a network's impostors: 0.8 to 1.5
# Among fewer samples a person's own beard or glasses are odd, and the gain counts in proportion. Four people with one
# photo each would otherwise lose five points of members.
TRUSTED_SAMPLES = 20


def cover_gain(probes: Floats, samples: Floats, weights: Floats) -> Floats:
    """What a network's score owes to a shared cover (probes, samples), from their oddness (any, blocks, cues)."""
    both = np.stack([np.minimum(probe[:, :-1], samples[..., :-1]).sum(2) @ weights for probe in probes])
    return np.interp(both, (COVERED_FROM, COVERED_AT), (0, COVER_GAIN)) * _beyond_chance(both, probes, weights)


def _beyond_chance(both: Floats, probes: Floats, weights: Floats) -> Floats:
    """From 0 to 1, by the share of each probe's oddness that is in `both` (probes, any)."""
    own = probes[..., :-1].sum(2) @ weights + 1e-6
    return np.interp(both / own[:, None], (SHARED_FROM, SHARED_AT), (0, 1))


class Discounts(NamedTuple):
    """What to take off each similarity: both (n, subjects)."""

    shared: Floats  # what the two pictures owe to what they share
    caution: Floats  # more, which may keep a subject from being named but not from coming first

    @classmethod
    def of(
        cls,
        logs: Floats,
        weights: Floats,
        usual: Floats,
        oddness: tuple[Floats, Floats],
        similarity: Callable[[Floats], Floats],
    ) -> Self:
        """`logs` are the log errors (blocks, n, subjects), `usual` an impostor's (blocks,), and `weights` the blocks'.

        `oddness` is the probes' and the subjects', each (any, blocks, cues). `similarity` is that of an error.
        """
        (probes, subjects), logs = oddness, logs.transpose(1, 2, 0)
        filling = max(FEWEST_OTHERS - len(subjects) + 1, 0)
        others = (logs.sum(1, keepdims=True) + filling * usual - logs) / (len(subjects) - 1 + filling)
        both = sum(np.minimum(probes[:, None, :, cue], subjects[..., cue]) for cue in range(probes.shape[2] - 1))
        trust, impostor = weights * np.exp(-DISTRUST * np.maximum(both - TRIFLE, 0)), others @ weights
        rest = impostor + np.vecdot(trust, logs - others) / trust.sum(2)
        with_all, without_odd, of_impostor = similarity(np.exp(np.stack([logs @ weights, rest, impostor])))
        spread = np.maximum(SPREAD_OF_MEAN * of_impostor, LEAST_SPREAD)
        lead = np.maximum(with_all - of_impostor, 0)
        fall = np.maximum(with_all - without_odd - FREE_SHARE * lead, 0)
        fall *= _beyond_chance(both @ weights, probes, weights)
        softness = np.minimum(probes[:, :1, -1], subjects[:, 0, -1])
        # At worst a pair is an ordinary impostor's.
        shared = np.minimum(fall + BLUR_GAIN * spread * softness, lead)
        unsure = (lead - shared) * np.interp(softness, (SOFT, TOO_SOFT), (0, 1))
        return cls(shared, np.minimum((PENALTY - 1) * fall + unsure, lead - shared))

    def taken_off(self, similarities: Floats, offsets: Floats) -> Floats:
        """The subject that is first before any caution, and after its offset, stays first."""
        fair = similarities - self.shared - offsets
        cautious, first = fair - self.caution, fair.argmax(1)[:, None]
        most = np.take_along_axis(cautious, first, 1) + ORDER_KEPT * (fair - fair.max(1, keepdims=True))
        return np.minimum(cautious, most) + offsets
