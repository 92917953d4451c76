"""Running long work: one runner, fed by this machine or by a cluster's queue."""
