"""Every number of the scoring that was tuned on data. `python -m benchmarks.fit` rewrites the values."""

from nearspan.core.prior import Prior

# Each feature's impostors.
CROP_TEXTURE = Prior(mean=0.558, spread=0.0502, rise=0.112, lead=0.628, lift=6.0, allowance=0.36)
PHOTO_TEXTURE = Prior(mean=0.563, spread=0.0611, rise=0.318, lead=0.64, lift=5.05, allowance=0.0814)
KNUCKLE_TEXTURE = Prior(mean=0.195, spread=0.0476)
HAND_TEXTURE = Prior(mean=0.114, spread=0.0251)
NOM = Prior(mean=0.0, spread=0.0138, rise=0.25, lead=0.145, tail=0.0598)
PIXELS = Prior(mean=1.12, spread=0.267, rise=0.8, lead=1.15)
UNKNOWN = Prior(mean=0.0, spread=0.0956, rise=1.36, lead=0.794)
# An encoder's, counted in its own figures: the mean in deviations above theirs, and the spread as a share of theirs.
ENCODER = Prior(mean=0.9, spread=0.915, lift=2.1, widening=0.607, allowance=0.0593, steadiness=89.2, tail=-0.068)
# How much longer than a normal distribution's the upper tail is.
TAIL = 0.0654

# How far a gallery may lie from its prior, as standard deviations: of the mean in spreads, of ln(spread), of the tail.
MEAN_DOUBT = 0.547
SPREAD_DOUBT = 0.168
TAIL_DOUBT = 0.0396
# So many deviations of the doubt that a gallery leaves are added to its mean and its spread.
CAUTION = 0.541
# How far a probe's mean lies from its gallery's, in spreads, and how many subjects the gallery's spread counts as.
PROBE_DOUBT = 0.37
SPREAD_WEIGHT = 11.2
# Two subjects may be one person only if they are this share of the way from strangers to a subject's own samples.
TWIN_SHARE = 0.424
# A stranger's n frames count as n to this power attempts.
FRAME_INDEPENDENCE = 0.25

# Between the network's and the texture's scores of one stranger.
CORRELATION = 0.3
# Texture's weight beside the network's 1, in photos and in crops.
TEXTURE_IN_PHOTOS = 0.122
TEXTURE_IN_CROPS = 0.989

# A face's flaws: see faces/flaws.py.
DEGRADED_FROM = 1.02  # nearness to the bank, in strangers' deviations
DEGRADATION_GAIN = 1.32
COVERED_FROM = 0.498  # contrast between the eyes and the mouth
COVER_GAIN = 0.392
POOR_FROM = 0.399  # the degradation that nine in ten faces have at night
BANK_COSINE = 0.508  # the mean one within the bank, for an encoder whose strangers score about zero
LOOK_ALIKE_DEVIATION = 0.133  # of its strangers' cosines, beyond what chance gives vectors of their length
