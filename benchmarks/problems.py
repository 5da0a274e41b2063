"""The data that the races run on."""

import numpy as np


def regression(*shape, targets=None, rho=0.9, seed=0):
    """X of the given shape, equicorrelated along its last axis, and y = X β + N(0, 1) with β from N(0, I)."""
    random = np.random.default_rng(seed)
    X = random.standard_normal(shape)
    X *= np.sqrt(1 - rho)
    X += np.sqrt(rho) * random.standard_normal((*shape[:-1], 1))
    signal = X @ random.standard_normal(shape[-1] if targets is None else (shape[-1], targets))
    return X, signal + random.standard_normal(signal.shape)


def columns(X, y):
    """The problem as named columns, for a data frame."""
    return {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(X.T)} | {"y": y}


def assert_close(ours, theirs, tolerance=1e-6):
    """The two agree to `tolerance` of the largest value."""
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert ours.shape == theirs.shape
    assert np.abs(ours - theirs).max() <= tolerance * np.abs(theirs).max()
