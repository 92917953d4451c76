"""Arrays in, arrays out: representations, projections, classifiers, calibration and metrics."""
