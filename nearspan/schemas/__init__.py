"""The API's records, for both the server and the client: a module for each topic.

They are plain dataclasses, so importing them loads neither numerics nor pydantic. Their names, docstrings and `Doc`s
are what the OpenAPI document shows. Rates run from 0 to 1, and times are seconds since 1970 unless they are text.
"""
