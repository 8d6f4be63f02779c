#!/usr/bin/env python3
"""Writes fixtures/. Every expected value comes from ggml, gguf-py or numpy, and none from gguf-census.

usage: make_fixtures.py LIBGGML_BASE    the library is in conda-forge's llama.cpp. Needs: pip install gguf numpy
"""

import ctypes
import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Type
from numpy.typing import NDArray

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
ANCHOR_WEIGHTS = 1 << 18
I2_S: Any = 36  # an id that gguf-py writes, though it cannot name it
Floats = NDArray[np.float32]
Words = NDArray[np.uint64]


def mix(x: Words) -> Words:
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def position_keys(count: int) -> Words:
    return np.arange(1, count + 1, dtype=np.uint64) * GOLDEN_RATIO


def awkward_bytes(count: int) -> NDArray[np.uint8]:
    """The stream that fill_awkwardly in tests/support/random.h gives from the seed 0."""
    draws = mix(position_keys(count))
    special = np.array([0x00, 0x00, 0x00, 0x80, 0x7C, 0xFC, 0x7F, 0xFF], np.uint8)[
        draws >> np.uint64(16) & np.uint64(7)
    ]
    return np.where(draws >> np.uint64(8) & np.uint64(3) == 0, special, draws.astype(np.uint8))


def write_anchors(ggml: ctypes.CDLL) -> None:
    lines = []
    for of_type in Type:
        name = {"F16": "ggml_fp16_to_fp32_row", "BF16": "ggml_bf16_to_fp32_row"}.get(of_type.name)
        to_floats = getattr(ggml, name or "dequantize_row_" + of_type.name.lower().replace("_k", "_K"), None)
        if not to_floats or of_type == Type.Q8_K:
            continue
        block_weights, block_bytes = gguf.GGML_QUANT_SIZES[of_type]
        blocks, floats = awkward_bytes(ANCHOR_WEIGHTS // block_weights * block_bytes), np.empty(ANCHOR_WEIGHTS, "f4")
        to_floats(blocks.ctypes, floats.ctypes, ctypes.c_int64(ANCHOR_WEIGHTS))
        bits = np.where(np.isfinite(floats), np.where(floats == 0, 0, floats.view(np.uint32)), 0xFFFFFFFF)
        checksum = mix(bits.astype(np.uint64) + position_keys(ANCHOR_WEIGHTS)).sum(dtype=np.uint64)
        lines.append(f"{of_type.name} {of_type.value} {block_weights} {block_bytes} {checksum:016x}\n")
    (FIXTURES / "ggml-checksums.txt").write_text("".join(lines))


def synthetic_weights() -> dict[str, Floats]:
    """Two small layers, in the order of a snapshot. The shares of zeros are BitNet's."""
    random = np.random.default_rng(1)
    rows_and_zeros = {
        "attn_q": (128, 0.47),
        "attn_k": (32, 0.45),
        "attn_v": (32, 0.38),
        "attn_output": (128, 0.42),
        "ffn_gate": (192, 0.42),
        "ffn_up": (192, 0.42),
        "ffn_down": (192, 0.41),
    }
    weights = {"token_embd.weight": random.normal(0, 0.02, (64, 256)).astype("f2").astype("f4")}
    for layer in range(2):
        weights[f"blk.{layer}.attn_norm.weight"] = random.uniform(0.5, 1.5, 256).astype("f4")
        for role, (n_rows, zeros) in rows_and_zeros.items():
            trits = random.choice([-1, 0, 1], (n_rows, 256), p=[(1 - zeros) / 2, zeros, (1 - zeros) / 2])
            weights[f"blk.{layer}.{role}.weight"] = trits.astype("f4") * np.float16(random.uniform(1, 3))
    return weights


def pack_i2_s(weights: Floats) -> NDArray[np.uint8]:
    codes = (np.sign(weights) + 1).astype(np.uint8).reshape(-1, 4, 32)
    packed = codes[:, 0] << 6 | codes[:, 1] << 4 | codes[:, 2] << 2 | codes[:, 3]
    return np.frombuffer(packed.tobytes() + weights.max().tobytes() + bytes(28), np.uint8)


def write_model(name: str, weights: dict[str, Floats], ternary: Type, embedding: Type) -> None:
    writer = gguf.GGUFWriter(FIXTURES / name, "bitnet")
    writer.add_name("synthetic")
    writer.add_block_count(2)
    writer.add_token_list([f"token{i}" for i in range(64)])
    for tensor, values in weights.items():
        of_type = embedding if tensor.startswith("token") else ternary if values.ndim == 2 else Type.F32
        data = pack_i2_s(values) if of_type == I2_S else gguf.quantize(values, of_type)
        writer.add_tensor(tensor, data.view(np.int8), raw_shape=values.shape, raw_dtype=of_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def snapshot_line(name: str, weights: Floats) -> str:
    """By docs/snapshot-format.md."""
    neg, pos = (np.packbits(plane, bitorder="little").view("<u8") for plane in (weights < 0, weights > 0))
    digest = mix(mix(neg + position_keys(len(neg))) ^ pos).sum(dtype=np.uint64)
    runs = np.abs(weights).reshape(-1, 256).sum(1, dtype=np.float64)
    hashes = mix(position_keys(len(runs)))
    sums = [np.where(hashes >> np.uint64(k) & np.uint64(1), -runs, runs).sum() for k in range(8)]
    counts = [int(np.count_nonzero(np.sign(weights) == sign)) for sign in (-1, 0, 1)]
    of_type = "F16" if name.startswith("token") else "I2_S" if weights.ndim == 2 else "F32"
    start: dict[str, object] = {"name": name, "type": of_type, "shape": weights.shape[::-1]}
    start |= {"neg": counts[0], "zero": counts[1], "pos": counts[2], "invalid": 0, "digest": f"{digest:016x}"}
    sketch = ", ".join(f"{value / np.linalg.norm(runs):.5f}" for value in sums)
    codes = [*counts, 0] if of_type == "I2_S" else []
    mean = runs.sum() / weights.size
    return f'    {json.dumps(start)[:-1]}, "mean_abs": {mean:.7g}, "sketch": [{sketch}], "codes": {codes}}}'


def write_snapshot(weights: dict[str, Floats]) -> None:
    head = {"format": "gguf-census-snapshot", "version": 1, "name": "synthetic", "architecture": "bitnet"}
    head |= {"rotated": False, "filters": {"include": [], "exclude": [], "class": []}}
    members = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in head.items())
    tensors = ",\n".join(snapshot_line(name, values) for name, values in weights.items())
    (FIXTURES / "snapshot-v1.json").write_text(f'{{\n{members}  "tensors": [\n{tensors}\n  ]\n}}\n')


def main() -> None:
    write_anchors(ctypes.CDLL(sys.argv[1]))
    weights = synthetic_weights()
    write_model("synthetic-i2_s.gguf", weights, I2_S, Type.F16)
    write_model("synthetic-tq2_0.gguf", weights, Type.TQ2_0, Type.Q8_0)
    write_snapshot(weights)


if __name__ == "__main__":
    main()
