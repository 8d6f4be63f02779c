#!/usr/bin/env python3
"""The schemes of `simulate` in numpy, as its oracle and its peer. Needs: pip install gguf numpy

usage: numpy_simulate.py MODEL SCHEME [TERMS]    prints name, neg, zero, pos, mse, rel_error, cosine
"""

import sys
from collections.abc import Iterator

import gguf
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
SCHEMES = ("bitnet", "bonsai", "bitlinear", "absmax")


def round_once(weights: Floats, scheme: str) -> Floats:
    length = {"bitnet": weights.size, "bitlinear": weights.shape[-1]}.get(scheme, 128)
    whole = weights.shape[-1] // length * length
    if scheme != "bitnet" and whole < weights.shape[-1]:  # the last group of each row is short
        parts = [round_groups(weights[..., :whole], length, scheme)] if whole else []
        return np.concatenate([*parts, round_groups(weights[..., whole:], weights.shape[-1] - whole, scheme)], -1)
    return round_groups(weights, length, scheme)


def round_groups(weights: Floats, length: int, scheme: str) -> Floats:
    groups = weights.reshape(-1, length)
    size = np.abs(groups)
    scale = size.mean(1, keepdims=True) if scheme in ("bitnet", "bonsai") else size.max(1, keepdims=True)
    term = np.where(groups < 0, -scale, scale)
    rounded: Floats = term if scheme == "bonsai" else term * (size > np.float32(0.5) * scale)
    return rounded.reshape(weights.shape)


def simulate(path: str, scheme: str, n_terms: int) -> Iterator[tuple[str, list[float]]]:
    for tensor in gguf.GGUFReader(path).tensors:
        if len(tensor.shape) < 2 or not tensor.name.startswith("blk."):
            continue
        weights = gguf.dequantize(tensor.data, tensor.tensor_type)
        total = first = round_once(weights, scheme)
        for _ in range(1, n_terms):
            total = total + round_once(weights - total, scheme)
        neg, pos = int(np.count_nonzero(first < 0)), int(np.count_nonzero(first > 0))
        a, b = weights.ravel().astype(np.float64), total.ravel().astype(np.float64)
        aa, bb, ab = float(a @ a), float(b @ b), float(a @ b)
        squares = aa + bb - 2 * ab
        yield (
            tensor.name,
            [neg, a.size - neg - pos, pos, squares / a.size, (squares / aa) ** 0.5, ab / (aa * bb) ** 0.5],
        )


if __name__ == "__main__":
    for name, figures in simulate(sys.argv[1], sys.argv[2], int(sys.argv[3]) if len(sys.argv) > 3 else 1):
        print(name, *figures, sep=",")
