"""Training a recipe that may have two matchers: each by itself, on the same folds."""

from dataclasses import replace

from nearspan.core.arrays import Inputs, Ints
from nearspan.core.recipe import Recipe
from nearspan.index.fused import AnyIndex, FusedIndex, network_and_texture
from nearspan.index.index import Index
from nearspan.scoring.fusion import Fusion
from nearspan.training.encoder_prior import shift_of
from nearspan.training.quality import Quality, assess
from nearspan.training.trainer import Progress, Training, stage, train, unheard

# Texture's weight beside the network's 1, for each spread by which the network finds a gallery's faces more alike than
# ordinary photos. That is 0.6 on ORL, where the network alone is best, and 2 to 3 on drawn faces, where texture is.
TEXTURE_PER_SHIFT = 0.45


def train_fused(
    recipe: Recipe, inputs: Inputs, labels: Ints, ids: Ints | None = None, progress: Progress = unheard
) -> tuple[AnyIndex, Quality, Ints]:
    """The index, its quality, and the ids that it learned from. It may take the inputs' memory over."""
    if recipe.fused_with is None:
        alone = train(recipe, inputs, labels, ids, progress, overwrite=True)
        return alone.index, alone.quality, alone.learned_from
    trainings = (
        Training(replace(recipe, fused_with=None), inputs["first"], labels, ids),
        Training(recipe.fused_with, inputs["second"], labels, ids),
    )
    # Near-copies decide the folds, and pictures show them better than embeddings do.
    subset = next(training.subset for training in trainings if training.recipe.size)
    for training in trainings:
        training.subset = replace(training.subset, originals=subset.originals)
    first, second = (one.calibrated(stage(progress, n / 2, (n + 1) / 2)) for n, one in enumerate(trainings))
    index = FusedIndex(first.index, second.index, _fusion(first.index, second.index))
    held_out = [
        one._replace(scores=index.fused(one.scores, other.scores))
        for one, other in zip(first.held_out, second.held_out, strict=True)
    ]
    quality = assess(index, subset, first.learned_from, held_out, has_prior=True, twins=max(first.twins, second.twins))
    return index, quality, first.learned_from


def _fusion(first: Index, second: Index) -> Fusion:
    """The recipe's weight, moved towards texture where the gallery is unlike what the network knows."""
    network, _ = network_and_texture(first, second)
    texture = TEXTURE_PER_SHIFT * shift_of(network.recipe.encoder_figures, network.normalisation, network.subjects)
    usual = second.recipe.weight
    return Fusion(round(max(usual, texture) if network is first else 1 / max(1 / usual, texture), 2))
