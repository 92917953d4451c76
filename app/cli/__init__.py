"""The command line. It reaches a server through the client, and loads each library only when a command needs it."""

import sys

# httpx would load its own command line, with rich and pygments: a quarter of the time that ours takes to start.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
