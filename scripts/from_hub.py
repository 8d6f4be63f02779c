"""Fetches a small pretrained model from Hugging Face and converts it to GGUF.

Needs: pip install gguf huggingface_hub numpy
"""

import csv
import json
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "build" / "models"
ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "gpt2": gguf.MODEL_ARCH.GPT2}


def gguf_census(*arguments: object) -> list[dict[str, str]]:
    command = [str(word) for word in (ROOT / "scripts/run", *arguments, "--format", "csv")]
    return list(
        csv.DictReader(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines())
    )


def read_safetensors(path: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The safetensors package cannot give numpy a BF16."""
    data = path.read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, end = entry["data_offsets"]
            stored = np.frombuffer(data, np.uint8, end - first, start + first)
            yield name, gguf.dequantize(stored, gguf.GGMLQuantizationType[entry["dtype"]]).reshape(entry["shape"])


def convert(repository: str) -> Path:
    """The weights as F32, and the keys that llama-quantize needs. With no vocabulary, the result cannot be run."""
    config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
    architecture = config["model_type"]
    n_layers = config.get("num_hidden_layers") or config["n_layer"]
    names = gguf.get_tensor_name_map(ARCHITECTURES[architecture], n_layers)
    MODELS.mkdir(parents=True, exist_ok=True)
    path = MODELS / f"{repository.split('/')[-1]}-F32.gguf"
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_name(repository)
    writer.add_block_count(n_layers)
    writer.add_context_length(config.get("max_position_embeddings") or config["n_ctx"])
    writer.add_embedding_length(width := config.get("hidden_size") or config["n_embd"])
    writer.add_feed_forward_length(config.get("intermediate_size") or 4 * width)
    writer.add_head_count(n_heads := config.get("num_attention_heads") or config["n_head"])
    writer.add_head_count_kv(config.get("num_key_value_heads", n_heads))
    writer.add_layer_norm_eps(1e-5)
    writer.add_layer_norm_rms_eps(1e-5)
    for name, weights in read_safetensors(Path(hf_hub_download(repository, "model.safetensors"))):
        if weights.ndim <= 2:  # GPT-2 also stores its attention masks, and keeps its layers' matrices transposed
            is_transposed = architecture == "gpt2" and name.startswith("h.")
            gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
            writer.add_tensor(gguf_name or name, np.ascontiguousarray(weights.T if is_transposed else weights))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
