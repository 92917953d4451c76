"""How far a measured rate may be from the true one, and whether two recipes really differ.

One subject's probes succeed and fail together, and repeated splits use the same pictures again. So the subject, and
not the probe, is the independent unit here.
"""

import numpy as np

from nearspan.core.arrays import Ints, Mask
from nearspan.schemas.evaluation import Interval

CONFIDENCE = 0.95
SIGN_FLIPS = 100_000


def interval(hits: Mask, subjects: Ints, pictures: int) -> Interval:
    """The confidence interval of the share of `hits`, whose probes are of these subjects and so many distinct pictures.

    It is Clopper and Pearson's, for the number of independent probes that would vary as much as these do from subject
    to subject (Korn and Graubard 1998). Where nothing varies, each subject counts as one probe.
    """
    from scipy.special import betaincinv  # Here, since it would cost every serving process 12 MB.

    _, owner, probes = np.unique(subjects, return_inverse=True, return_counts=True)
    rate, size = float(hits.mean()), float(len(probes))
    if 0 < rate < 1 and len(probes) > 1:
        variance = np.var(np.bincount(owner, hits) - rate * probes, ddof=1) * len(probes) / len(hits) ** 2
        size = rate * (1 - rate) / max(variance, rate * (1 - rate) / pictures)
    successes, tail = rate * size, (1 - CONFIDENCE) / 2
    return Interval(
        low=float(betaincinv(successes, size - successes + 1, tail)) if rate > 0 else 0.0,
        high=float(betaincinv(successes + 1, size - successes, 1 - tail)) if rate < 1 else 1.0,
    )


def paired_p_value(first: Mask, second: Mask, subjects: Ints) -> float:
    """How often two equally good recipes would differ as much as these hits on the same probes do, either way.

    If they are equally good, each subject's lead is as likely to have the other sign. With one probe for each subject
    this is McNemar's exact test, by simulation.
    """
    leads = np.bincount(np.unique(subjects, return_inverse=True)[1], first.astype(np.int64) - second)
    random, totals = np.random.default_rng(0), np.zeros(SIGN_FLIPS)
    for size, count in zip(*np.unique(np.abs(leads), return_counts=True), strict=True):
        totals += size * (2 * random.binomial(count, 0.5, SIGN_FLIPS) - count)
    return (1 + int(np.sum(np.abs(totals) >= abs(leads.sum())))) / (1 + SIGN_FLIPS)
