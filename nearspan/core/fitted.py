"""Every number of the scoring that comes from data. `python -m benchmarks.fit` rewrites them."""

# A face's flaws: see faces/flaws.py.
DEGRADED_FROM = 1.07  # nearness to the bank, in strangers' deviations
DEGRADATION_GAIN = 1.31
COVERED_FROM = 0.556  # contrast between the eyes and the mouth
COVER_GAIN = 0.399
POOR_FROM = 0.385  # the degradation that nine in ten faces have at night
BANK_COSINE = 0.508  # the mean one within the bank, for an encoder whose strangers score about zero
LOOK_ALIKE_DEVIATION = 0.128  # of its strangers' cosines, beyond what chance gives vectors of their length
