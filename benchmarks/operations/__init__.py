"""The time of every operation, on small galleries and large."""
