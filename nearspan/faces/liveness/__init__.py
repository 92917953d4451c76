"""Presentation attack detection: telling a person from a picture of them. docs/liveness.md has the figures."""
