"""Comparing pictures with each other, where there is no gallery."""
