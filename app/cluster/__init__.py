"""Several machines: PostgreSQL for the catalogue, procrastinate for jobs, and an S3 bucket for blobs."""

from importlib.util import find_spec

from app.errors import CannotStart

if not all(map(find_spec, ("obstore", "procrastinate", "psycopg"))):
    raise CannotStart("A cluster needs the extra `cluster`. In nearspan's checkout: pip install '.[cluster]'.")
