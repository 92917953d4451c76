"""What is kept of an upload, alone and in batches."""
