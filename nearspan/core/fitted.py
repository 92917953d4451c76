"""Every number of the scoring that was tuned on data. `python -m benchmarks.fit` rewrites the values."""

from nearspan.core.prior import Prior

# Each feature's impostors.
FACE_TEXTURE = Prior(
    mean=0.374,
    spread=0.0412,
    lead=0.57,
    lift=6.0,
    allowance=0.18,
    slack=0.0514,
    probe_doubt=0.584,
    tail=0.143,
    whitening=0.178,
    coupling=1.48,
)
# Where that of a face in a photo differs from a crop's.
PHOTO_RISE = 0.134
PHOTO_ALLOWANCE = 0.077
KNUCKLE_TEXTURE = Prior(mean=0.167, spread=0.0553)
HAND_TEXTURE = Prior(mean=0.115, spread=0.0253)
NOM = Prior(mean=0.0, spread=0.0219, rise=0.25, lead=0.145)
PIXELS = Prior(mean=1.07, spread=0.279, rise=0.8, lead=1.15)
UNKNOWN = Prior(mean=0.0, spread=0.142, rise=1.28, lead=0.794)
# An encoder's, counted in its own figures: the mean in deviations above theirs, and the spread as a share of theirs.
ENCODER = Prior(mean=1.29, spread=0.932, lift=2.44, widening=0.607, allowance=0.128, is_normal=True)
# How much longer than a normal distribution's the upper tail is.
TAIL = 0.066

# How far a gallery may lie from its prior, as standard deviations: of the mean in spreads, and of ln(spread).
MEAN_DOUBT = 0.374
SPREAD_DOUBT = 0.103
# A prior that is so many deviations from what is seen was less sure than it claimed. Wrongly believing a low
# measurement would name strangers, so that takes more.
SURPRISE_ABOVE = 1.41
SURPRISE_BELOW = 3.74
# So many deviations of the doubt that a gallery leaves are added to its mean and its spread.
CAUTION = 0.695
# How far a probe's mean lies from its gallery's, in spreads, and how many subjects the gallery's spread counts as.
PROBE_DOUBT = 0.362
SPREAD_WEIGHT = 26.7
# Two subjects may be one person only if they are this share of the way from strangers to a subject's own samples.
TWIN_SHARE = 0.424
# A stranger's n frames count as n to this power attempts.
FRAME_INDEPENDENCE = 0.14

# Between the network's and the texture's scores of one stranger.
CORRELATION = 0.3
# The network's weight beside texture's 1.
NETWORK_WEIGHT = 0.75

# A face's flaws: see faces/flaws.py.
DEGRADED_FROM = 0.996  # nearness to the bank, in strangers' deviations
DEGRADATION_GAIN = 1.31
COVERED_FROM = 0.477  # contrast between the eyes and the mouth
COVER_GAIN = 0.413
POOR_FROM = 0.388  # the degradation that nine in ten faces have at night
BANK_COSINE = 0.505  # the mean one within the bank, for an encoder whose strangers score about zero
LOOK_ALIKE_DEVIATION = 0.133  # of its strangers' cosines, beyond what chance gives vectors of their length
