#!/usr/bin/env python3
"""Prints src/decode/codebooks.c from gguf-py's copy of ggml's codebooks. Needs: pip install gguf"""

import numpy as np
from gguf import quants

HEAD = """\
/* Made by scripts/make_codebooks.py. The values are constants of ggml's formats (MIT licence, the ggml authors). */
#include "decode/codebooks.h"

/* clang-format off */"""


def print_codebook(name: str) -> None:
    quant = getattr(quants, name)
    quant.init_grid()
    entries = quant.grid.reshape(quant.grid_shape)
    ranks = np.searchsorted(np.array(quant.grid_map), entries).astype(np.uint8)
    width = entries.shape[1]
    words = [f"0x{int.from_bytes(entry.tobytes(), 'little'):0{2 * width}x}," for entry in ranks]
    per_line = 116 // (len(words[0]) + 1)
    print(f"const uint{8 * width}_t gc_codebook_{name.lower()}[{len(words)}] = {{")
    for start in range(0, len(words), per_line):
        print("    " + " ".join(words[start : start + per_line]))
    print("};")


if __name__ == "__main__":
    print(HEAD)
    for type_name in ("IQ1_S", "IQ2_XXS", "IQ2_XS", "IQ2_S", "IQ3_XXS", "IQ3_S"):
        print_codebook(type_name)
    print("/* clang-format on */")
