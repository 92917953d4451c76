"""Importing and exporting archives."""
