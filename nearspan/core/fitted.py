"""Every number of the scoring that was tuned on data. `python -m benchmarks.fit` writes the values."""

from nearspan.core.prior import Prior

# Each feature's impostors.
CROP_TEXTURE = Prior(mean=0.485, spread=0.052, rise=0.17, lead=0.6, lift=4.0, allowance=0.2)
PHOTO_TEXTURE = Prior(mean=0.54, spread=0.052, rise=0.2, lead=0.6, lift=4.0, allowance=0.2)
KNUCKLE_TEXTURE = Prior(mean=0.46, spread=0.075)
NOM = Prior(mean=0.04, spread=0.016)
PIXELS = Prior(mean=1.8, spread=0.25, rise=0.8, lead=0.5)
UNKNOWN = Prior(mean=0.0, spread=0.1, rise=1.5, lead=0.6)
# An encoder's, counted in its own figures: the mean in deviations above theirs, and the spread as a share of theirs.
ENCODER = Prior(mean=0.6, spread=0.8, lift=0.75, widening=0.7, tail=-0.05)
# In spreads: how much more similar a stranger is to a subject, for each unit of ln(the subject's samples).
SIZE_OFFSET = 1.0
# How much longer than a normal distribution's the upper tail is.
TAIL = 0.07

# How far a gallery may lie from its prior, as standard deviations: of the mean in spreads, of ln(spread), of the tail.
MEAN_DOUBT = 0.8
SPREAD_DOUBT = 0.25
TAIL_DOUBT = 0.04
# So many deviations of the doubt that a gallery leaves are added to its mean and its spread.
CAUTION = 0.5
# How far a probe's mean lies from its gallery's, in spreads, and how many subjects the gallery's spread counts as.
PROBE_DOUBT = 0.6
SPREAD_WEIGHT = 20.0
# Two subjects may be one person only if they are this share of the way from strangers to a subject's own samples.
TWIN_SHARE = 0.7
# A stranger's n frames count as n to this power attempts.
FRAME_INDEPENDENCE = 0.25

# Between the network's and the texture's scores of one stranger.
CORRELATION = 0.3
# Texture's weight beside the network's 1: in photos, in crops, and for each deviation by which the encoder finds a
# gallery's faces more alike than its prior says, squared.
TEXTURE_IN_PHOTOS = 0.1
TEXTURE_IN_CROPS = 1.4
TEXTURE_PER_SHIFT = 0.1

# A face's flaws: see faces/flaws.py.
DEGRADED_FROM = 1.07  # nearness to the bank, in strangers' deviations
DEGRADATION_GAIN = 1.31
COVERED_FROM = 0.556  # contrast between the eyes and the mouth
COVER_GAIN = 0.399
POOR_FROM = 0.385  # the degradation that nine in ten faces have at night
BANK_COSINE = 0.508  # the mean one within the bank, for an encoder whose strangers score about zero
LOOK_ALIKE_DEVIATION = 0.128  # of its strangers' cosines, beyond what chance gives vectors of their length
