"""The words that every layer of the service shares, beside those of `nearspan.core.domain`."""

GALLERY_NAME = r"^[A-Za-z0-9_-]{1,64}$"
ADMIN_KEY_FILE = "admin.key"  # In the data folder.
DEFAULT_DATA_DIR = "models_store"
