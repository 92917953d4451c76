"""How far a probe is from each subject: NN, LRC, RRC, SRC and CRC."""
