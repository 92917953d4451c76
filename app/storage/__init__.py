"""The catalogue (SQL), its migrations, and the blob store."""
