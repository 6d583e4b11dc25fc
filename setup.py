"""Builds the Cython fallback from the same kernel sources that Numba compiles."""

import os
import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

sys.path.insert(0, str(Path(__file__).parent))

from fastcombine._engine.signature import LANES
from fastcombine._engine.translate import cython_source

GENERATED = Path("build/generated")
# Only `fma` may fuse a multiplication with an addition, or the backends would round differently.
COMMON_FLAGS = ["-g0", "-ffp-contract=off", "-fno-math-errno", "-Wno-psabi"]
# Only the helpers that are declared inline may be inlined.
COMMON_FLAGS += ["-fno-inline-functions", "-fno-inline-functions-called-once"]
# The portable build runs anywhere; the other is chosen at run time where the processor allows.
BUILDS = {"portable": ["-O1"]}
if platform.machine().lower() in ("x86_64", "amd64"):
    BUILDS["avx2"] = ["-O3", "-funroll-loops", "-mavx2", "-mfma", "-mf16c"]
else:
    BUILDS["portable"] = ["-O3"]


def extension(build: str, precision: str, text: str) -> Extension:
    source = GENERATED / f"_{build}_{precision}.pyx"
    if not source.exists() or source.read_text() != text:
        source.write_text(text)
    return Extension(
        f"fastcombine._engine.{source.stem}",
        [source.as_posix()],
        include_dirs=["fastcombine/_engine"],
        depends=["fastcombine/_engine/simd.h"],
        define_macros=[("LANES", str(LANES[precision]))],
        extra_compile_args=COMMON_FLAGS + BUILDS[build],
    )


if __name__ == "__main__":
    GENERATED.mkdir(parents=True, exist_ok=True)
    texts = {precision: cython_source(precision) for precision in LANES}
    sources = [extension(build, *item) for build in reversed(BUILDS) for item in texts.items()]
    n_jobs = min(len(sources), os.cpu_count() or 1)
    extensions = cythonize(sources, nthreads=n_jobs, quiet=True)
    for module in extensions:
        # Set here because cythonize() drops it.
        module.optional = os.environ.get("FASTCOMBINE_REQUIRE_CYTHON") != "1"
    setup(ext_modules=extensions, options={"build_ext": {"parallel": n_jobs}})
