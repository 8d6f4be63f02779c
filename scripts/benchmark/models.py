"""Writes the synthetic models that the benchmark reads."""

import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROW = 4096
TILE_ROWS = 128
TENSOR_SCALED = ("I2_S", "I8_S")
ROLES = ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down")


@dataclass(frozen=True)
class Type:
    name: str
    id: int
    type_class: str


@dataclass(frozen=True)
class Tensor:
    name: str
    type: Type
    shape: tuple[int, ...]
    n_bytes: int
    tile: bytes  # repeated to fill the tensor

    def data(self) -> bytes:
        tail = struct.pack("<f28x", 0.02) if self.type.name in TENSOR_SCALED else b""
        size = self.n_bytes - len(tail)
        return (self.tile * -(-size // len(self.tile)))[:size] + tail + bytes(-self.n_bytes % 32)


def text(value: str) -> bytes:
    return struct.pack("<Q", len(value)) + value.encode()


def vocabulary(key: str, n_tokens: int) -> bytes:
    tokens = b"".join(text(f"token{i}"[: 3 + i % 9]) for i in range(n_tokens))
    return text(key) + struct.pack("<IIQ", 9, 8, n_tokens) + tokens


def write(path: Path, tensors: Sequence[Tensor], keys: Sequence[bytes] = (), *, sparse: bool = False) -> int:
    """Returns where the data starts."""
    keys = [text("general.architecture") + struct.pack("<I", 8) + text("synthetic"), *keys]
    parts = [b"GGUF", struct.pack("<IQQ", 3, len(tensors), len(keys)), *keys]
    offset = 0
    for tensor in tensors:
        dims = struct.pack(f"<I{len(tensor.shape)}Q", len(tensor.shape), *tensor.shape)
        parts.append(text(tensor.name) + dims + struct.pack("<IQ", tensor.type.id, offset))
        offset += tensor.n_bytes + -tensor.n_bytes % 32
    header = b"".join(parts)
    header += bytes(-len(header) % 32)
    with path.open("wb") as file:
        file.write(header)
        for tensor in () if sparse else tensors:
            file.write(tensor.data())
        file.truncate(len(header) + offset)
    return len(header)


def write_shards(stem: Path, tensors: Sequence[Tensor], count: int) -> list[Path]:
    paths = [Path(f"{stem}-{i + 1:05}-of-{count:05}.gguf") for i in range(count)]
    for i, path in enumerate(paths):
        keys = [text(key) + struct.pack("<IH", 2, value) for key, value in (("split.no", i), ("split.count", count))]
        write(path, tensors[i::count], keys)
    return paths


class Maker:
    def __init__(self, baselines: Path) -> None:
        self.baselines = baselines
        self.tiles: dict[str, bytes] = {}

    def tensor(self, name: str, of_type: Type, *shape: int) -> Tensor:
        """Rows of any length will do, except in types with a scale for each row."""
        if of_type.name not in self.tiles:
            command = [str(self.baselines), "blocks", of_type.name, str(ROW * TILE_ROWS)]
            self.tiles[of_type.name] = subprocess.run(command, check=True, capture_output=True).stdout
        tile = self.tiles[of_type.name]
        n_weights = shape[0] * (shape[1] if len(shape) > 1 else 1)
        n_bytes = n_weights * len(tile) // (ROW * TILE_ROWS) + (32 if of_type.name in TENSOR_SCALED else 0)
        return Tensor(name, of_type, shape, n_bytes, tile)

    def layers(self, of_type: Type, n_bytes: int, shape: tuple[int, int] = (ROW, ROW)) -> list[Tensor]:
        count = max(1, round(n_bytes / self.tensor("", of_type, *shape).n_bytes))
        return [self.tensor(f"blk.{i // 7}.{ROLES[i % 7]}.weight", of_type, *shape) for i in range(count)]

    def bitnet(self, types: dict[str, Type]) -> list[Tensor]:
        """The tensor table of BitNet b1.58 2B4T."""
        width, hidden, kv = 2560, 6912, 640
        shapes = [(width, width), (width, kv), (width, kv), (width, width), (width, hidden), (width, hidden)]
        norms = {"attn_norm": width, "attn_sub_norm": width, "ffn_norm": width, "ffn_sub_norm": hidden}
        tensors = [self.tensor("token_embd.weight", types["F16"], width, 128256)]
        for layer in sorted(map(str, range(30))):
            for role, shape in zip(ROLES, [*shapes, (hidden, width)], strict=True):
                tensors.append(self.tensor(f"blk.{layer}.{role}.weight", types["I2_S"], *shape))
            tensors += [self.tensor(f"blk.{layer}.{role}.weight", types["F32"], n) for role, n in norms.items()]
        return [*tensors, self.tensor("output_norm.weight", types["F32"], width)]
