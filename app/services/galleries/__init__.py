"""Galleries and their subjects: enrolling, browsing, renaming and erasing."""
