"""What is known of a feature's impostors before any gallery has been seen."""

from typing import NamedTuple


class Prior(NamedTuple):
    """All in similarities, which are atanh of the cosine between a probe and a subject.

    A new feature needs only `mean` and `spread`: those of strangers against one sample, on the camera that makes people
    most alike. `benchmarks.fit` finds them.
    """

    mean: float
    spread: float
    # Where cameras differ much, a subject's own samples tell which sort this is. The mean then lies `lead` under their
    # similarity, but not under `mean` or more than `rise` above it. With no two samples of anyone, it is the highest.
    rise: float = 0.0
    lead: float = 0.0
    # For each unit of flaws that two pictures share, the mean rises by `lift` and the spread by the share `widening`.
    lift: float = 0.0
    widening: float = 0.0
    # A member's match is spread over the whole picture, so this share of their lead may lie in its flaws at no cost.
    allowance: float = 0.0
    slack: float = 0.0  # So much more is exempt in any pair, since good pictures share that much by chance.
    probe_doubt: float | None = None  # in place of `fitted.PROBE_DOUBT`, where some probes resemble everybody
    # One sample is one pose in one light, which a few strangers share. That adds this much to the usual tail, and n
    # samples of each subject an nth of it.
    tail: float = 0.0
    # Whitening takes out part of what strangers have in common: this share of the mean and of the spread.
    whitening: float = 0.0
    # A probe that is less like everybody also varies less. Its spread follows its mean, raised to this power.
    coupling: float = 0.0
    is_normal: bool = False  # whether its strangers have no long tail at all
