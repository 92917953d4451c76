"""Several machines: PostgreSQL for the catalogue, procrastinate for jobs, and an S3 bucket for blobs."""
