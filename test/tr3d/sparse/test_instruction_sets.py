"""The Numba kernels on processors with narrower vectors. Numba picks its target at import, so each has a process."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from llvmlite import binding
from numba import njit
from numba.core.codegen import get_host_cpu_features

from tr3d_ros.sparse import numba_kernels
from tr3d_ros.sparse.grid import Grid
from tr3d_ros.sparse.keys import pack
from tr3d_ros.sparse.numba_engine import NumbaEngine

AVX2 = "+avx,+avx2,+fma"
CHANNELS = [(3, 5), (33, 24), (64, 128)]


def convolutions():
    """Return the results of training and inference, on a sparse grid, a coarser one and a solid one."""
    engine, results, generator = NumbaEngine(), [], torch.Generator().manual_seed(0)
    grid = Grid.of_scenes([pack(torch.randint(-8, 8, (700, 3), generator=generator)).unique()], engine.maps)
    for pairs in (grid.neighbours, grid.pairs_to(grid.parents), grid.parents.generated().neighbours):
        for inputs, outputs in CHANNELS:
            shapes = ((pairs.inputs, inputs), (27, inputs, outputs), (outputs,), (pairs.outputs, outputs))
            features, kernel, bias, other = (torch.randn(shape, generator=generator) for shape in shapes)
            frozen = engine.freeze(kernel, bias)
            results += [frozen(features, pairs, None, False), frozen(features, pairs, other, True)]
            out = engine.convolve(features.requires_grad_(), kernel.requires_grad_(), pairs)
            results += [out.detach(), *torch.autograd.grad(out, (features, kernel), other)]
    return results


def save_convolutions(path):
    torch.save((numba_kernels.LANES, convolutions()), path)


def save_tile(path):
    """Write the LLVM code of the tile, as the kernels call it."""
    add_products = numba_kernels.add_products

    # Numba's reference counting is written for the host, so it is left out.
    @njit("void(f4[:, ::1], i4[::1], f4[:, ::1], i4[::1], f4[:, ::1])", no_cpython_wrapper=True, _nrt=False)
    def tile(out, out_rows, left, left_rows, right):
        add_products(out, out_rows, 0, left, left_rows, (left.shape[1], 1), right)

    Path(path).write_text(tile.inspect_llvm(tile.signatures[0]))


def run_for(features, function, folder):
    """Run one of this file's functions with kernels compiled for `features` alone. Return the file that it wrote."""
    target = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(folder)}
    command = [sys.executable, __file__, function.__name__, folder / "out"]
    subprocess.run(command, env=os.environ | target | {"PYTHONPATH": os.pathsep.join(sys.path)}, check=True)
    return folder / "out"


@pytest.mark.skipif("+avx2" not in get_host_cpu_features(), reason="this processor has no AVX2")
def test_avx2_alone_gives_the_same_results(tmp_path):
    lanes, narrow = torch.load(run_for(AVX2, save_convolutions, tmp_path), weights_only=True)
    assert lanes == 8
    for theirs, ours in zip(narrow, convolutions(), strict=True):
        torch.testing.assert_close(theirs, ours, rtol=0, atol=1e-5 * float(ours.abs().max()))


def test_the_tile_compiles_to_neon_with_its_sums_in_registers(tmp_path):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine("cortex-a78", opt=3)
    except RuntimeError:
        pytest.skip("this llvmlite cannot compile for aarch64")
    module = binding.parse_assembly(run_for("", save_tile, tmp_path).read_text())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    blocks = re.split(r"^\.LBB\w+:", machine.emit_assembly(module), flags=re.MULTILINE)
    loop = max(blocks, key=lambda block: block.count("fmla")).partition("\tb.")[0]
    assert len(re.findall(r"fmla\s+v\d+\.4s", loop)) >= 4 * numba_kernels.TILE_ROWS
    assert "[sp" not in loop


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2])
