"""A small block for each mode and curvature, where the period's matrices share their eigenvectors."""

from dataclasses import replace

import numpy as np

from dsgd_transient.algorithms.linear import LinearForm
from dsgd_transient.engines.exact.sizes import one_symmetric
from dsgd_transient.engines.exact.squaring.sources import Coordinates, Sources, merged, reflected
from dsgd_transient.engines.exact.squaring.system import Blocks, Update
from dsgd_transient.model.trial import Trial
from dsgd_transient.networks.exchanges import Exchanges


def blocks_by_mode(trial: Trial, form: LinearForm) -> Blocks:
    mixing, n = trial.network.mixing, trial.network.n
    exchanges = Exchanges(mixing.rounds, mixing.gossip_rounds, 0.0)
    decays = np.array(exchanges.decays)
    if one_symmetric(mixing):
        return mode_blocks(trial, form, Coordinates.of(trial, exchanges.spectrum.project), decays)
    # Waves j and n − j are conjugates, and have the same squares. Giving them one decay merges them.
    waves = np.arange(n)
    mirrored = np.minimum(waves, n - waves)
    coordinates = Coordinates.of(trial, lambda values: np.fft.rfft(values, axis=0, norm="ortho")[mirrored])
    return mode_blocks(trial, form, coordinates, decays[:, mirrored])


def central_blocks(trial: Trial, form: LinearForm) -> Blocks:
    """Centralized SGD has only the consensus mode."""
    coordinates = Coordinates.of(trial, reflected)
    only_consensus = Sources(*(values[:1] for values in coordinates.sources))
    decays = np.zeros((len(trial.network.mixing.rounds), 1))
    return mode_blocks(trial, form, replace(coordinates, sources=only_consensus), decays)


def mode_blocks(trial: Trial, form: LinearForm, coordinates: Coordinates, decays: np.ndarray) -> Blocks:
    """`decays` is by exchange and mode. Modes whose decays are equal share a block."""
    keys = np.vstack([decays.real, decays.imag]).round(15)
    _, distinct, groups, counts = np.unique(keys, axis=1, return_index=True, return_inverse=True, return_counts=True)
    kinds = len(coordinates.curvatures)
    group, kind = np.divmod(np.arange(len(distinct) * kinds), kinds)

    items = np.array(coordinates.sources).reshape(len(Sources._fields), -1)
    block_of_item = (groups[:, None] * kinds + coordinates.kinds).ravel()
    sources = Sources(*merged(items, block_of_item)[:, :, None])
    curvatures = coordinates.curvatures[kind]

    def update(decays: np.ndarray) -> Update:
        degrees = decays[:, None] ** np.arange(form.coefficients.shape[1])
        matrices = np.einsum("bd,pdoi->pboi", degrees, form.coefficients)
        return Update.closing(matrices, curvatures[:, None, None], sources)

    local = [update(np.zeros(len(group), decays.dtype))] * (trial.network.mixing.local_steps - 1)
    updates = [each for exchange in decays for each in (*local, update(exchange[distinct][group]))]
    variances = coordinates.variances[kind] * counts[group]
    return Blocks(sources, curvatures, variances, (group == groups[0])[:, None], updates)
