"""Naming probes and checking claims."""
