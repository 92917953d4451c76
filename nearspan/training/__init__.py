"""From samples to a calibrated matcher, by cross-validation."""
