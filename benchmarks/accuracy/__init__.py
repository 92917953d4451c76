"""How often the service is right, measured over HTTP."""
