"""Erasing samples from a very large gallery's model without training it again.

Training learns from a bounded part of a gallery, and only holds the other samples. Those can be cut out of the model's
file. It keeps its version, and a process that serves it has dropped them already, so nothing is loaded again.
"""

from dataclasses import replace

import numpy as np

from app.jobs.run import Run
from app.services.models.served_model import Changes, ModelDamaged, OtherNetworks, read_recognizer
from app.storage import models, samples
from app.storage.records import ModelRow
from app.storage.store import new_key
from nearspan.files.model_files import FORMAT
from nearspan.index.large import FEWEST_SHORTLISTED
from nearspan.recipes.kinds import Modalities


def trim(run: Run, model: ModelRow, modalities: Modalities) -> bool:
    """Cut the deleted samples out of a tainted model. False if it needs a successor instead."""
    if model.samples < FEWEST_SHORTLISTED or model.format != FORMAT:  # A smaller one is soon trained afresh.
        return False
    with run.store.reading(model.gallery_id) as (connection, gallery):
        changes = Changes.read(connection, gallery, model.revision, model.revision)
        left = samples.count_up_to(connection, gallery.id, model.last_sample)
    try:
        recognizer = read_recognizer(run.store, model, modalities[gallery.kind])
    except (ModelDamaged, OtherNetworks):
        return False
    held = [sample for label in changes.resampled for sample in recognizer.index.samples_of(label).tolist()]
    deleted = np.setdiff1d(np.array(held, np.int64), np.array([sample.id for sample in changes.samples], np.int64))
    if np.isin(deleted, recognizer.learned_from).any():
        return False
    recognizer.update(removed=deleted)
    file = new_key(gallery.id, "npz")
    with run.store.changing(gallery.id, {file: recognizer.save}) as (connection, _):
        run.fence(connection)
        # A deletion that came meanwhile has queued another erasure.
        tainted = samples.count_up_to(connection, gallery.id, model.last_sample) < left
        if models.remove(connection, model):
            models.add(connection, replace(model, file=file, tainted=tainted))
    return True
