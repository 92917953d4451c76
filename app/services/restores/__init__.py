"""Repeating, after a restore, what was deleted or revoked since the backup."""
