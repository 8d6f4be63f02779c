#!/usr/bin/env python3
"""Prints src/decode/codebooks.c from gguf-py's copy of ggml's codebooks. Needs: pip install gguf"""

import numpy as np
from gguf import quants
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

HEAD = """\
/* Made by scripts/make_codebooks.py. The values are constants of ggml's formats (MIT licence, the ggml authors). */
#include "decode/codebooks.h"

/* clang-format off */"""


def print_array(name: str, rows: Bytes) -> None:
    width = rows.shape[1]
    words = [f"0x{int.from_bytes(row.tobytes(), 'little'):0{2 * width}x}," for row in rows]
    per_line = 116 // (len(words[0]) + 1)
    print(f"const uint{8 * width}_t gc_codebook_{name.lower()}[{len(words)}] = {{")
    for start in range(0, len(words), per_line):
        print("    " + " ".join(words[start : start + per_line]))
    print("};")


def ranks(name: str) -> Bytes:
    quant = getattr(quants, name)
    quant.init_grid()
    return np.array(np.searchsorted(np.array(quant.grid_map), quant.grid.reshape(quant.grid_shape)), np.uint8)


if __name__ == "__main__":
    print(HEAD)
    for type_name in ("IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"):
        print_array(type_name, ranks(type_name))
    print_array("iq1_tallies", np.array([1, 16, 0])[ranks("IQ1_S")].sum(axis=1, keepdims=True).astype(np.uint8))
    print("/* clang-format on */")
