"""Looking into a server's storage from this process."""

from app.storage import galleries, packs, samples


def analyses_of(store, gallery):
    """The analysis of each of a gallery's samples, in the order of their enrolment."""
    with store.database.read() as connection:
        row = galleries.by_name(connection, gallery.name)
        rows = samples.between(connection, row.id, 0, row.last_sample)
    return [stored.analysis for stored in packs.read(store, row.id, rows)]
