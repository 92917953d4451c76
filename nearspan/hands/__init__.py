"""Hands in photos: find each, and cut out its knuckles."""
