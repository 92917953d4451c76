"""Protocols and rates, for comparing recipes on probes that they have not seen."""
