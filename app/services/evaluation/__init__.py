"""Evaluating recipes on a gallery, as a job."""
