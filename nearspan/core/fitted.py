"""Every number of the scoring that was tuned on data. `python -m benchmarks.fit` rewrites the values."""

from nearspan.core.prior import Prior

# Each feature's impostors.
CROP_TEXTURE = Prior(mean=0.538, spread=0.049, rise=0.122, lead=0.608, lift=6.0, allowance=0.36)
PHOTO_TEXTURE = Prior(mean=0.563, spread=0.0596, rise=0.294, lead=0.634, lift=5.05, allowance=0.11)
KNUCKLE_TEXTURE = Prior(mean=0.44, spread=0.0685)
HAND_TEXTURE = Prior(mean=0.114, spread=0.0251)
NOM = Prior(mean=0.0, spread=0.0138, rise=0.25, lead=0.15, tail=0.0598)
PIXELS = Prior(mean=1.3, spread=0.31, rise=0.8, lead=1.15)
UNKNOWN = Prior(mean=0.0, spread=0.108, rise=1.38, lead=0.734)
# An encoder's, counted in its own figures: the mean in deviations above theirs, and the spread as a share of theirs.
ENCODER = Prior(mean=0.72, spread=0.88, lift=1.29, widening=1.17, tail=-0.068)
# How much longer than a normal distribution's the upper tail is.
TAIL = 0.0759

# How far a gallery may lie from its prior, as standard deviations: of the mean in spreads, of ln(spread), of the tail.
MEAN_DOUBT = 0.739
SPREAD_DOUBT = 0.16
TAIL_DOUBT = 0.0508
# So many deviations of the doubt that a gallery leaves are added to its mean and its spread.
CAUTION = 0.541
# How far a probe's mean lies from its gallery's, in spreads, and how many subjects the gallery's spread counts as.
PROBE_DOUBT = 0.383
SPREAD_WEIGHT = 11.2
# Two subjects may be one person only if they are this share of the way from strangers to a subject's own samples.
TWIN_SHARE = 0.518
# A stranger's n frames count as n to this power attempts.
FRAME_INDEPENDENCE = 0.25

# Between the network's and the texture's scores of one stranger.
CORRELATION = 0.3
# Texture's weight beside the network's 1: in photos, in crops, and for each deviation by which the encoder finds a
# gallery's faces more alike than its prior says, squared.
TEXTURE_IN_PHOTOS = 0.165
TEXTURE_IN_CROPS = 0.866
TEXTURE_PER_SHIFT = 0.14

# A face's flaws: see faces/flaws.py.
DEGRADED_FROM = 1.07  # nearness to the bank, in strangers' deviations
DEGRADATION_GAIN = 1.31
COVERED_FROM = 0.556  # contrast between the eyes and the mouth
COVER_GAIN = 0.399
POOR_FROM = 0.385  # the degradation that nine in ten faces have at night
BANK_COSINE = 0.508  # the mean one within the bank, for an encoder whose strangers score about zero
LOOK_ALIKE_DEVIATION = 0.128  # of its strangers' cosines, beyond what chance gives vectors of their length
