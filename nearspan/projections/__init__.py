"""Linear maps that are learned from a gallery: PCA, LDA, MMC and MNSMC."""
