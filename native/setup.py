"""Builds every .pyx file of a plugin. Each compiled plugin links to this file."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Without -O3 the loops stay scalar; with fused multiply-add, results would differ between CPUs.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# Cython repeats a function's attributes on its result variable; wide vectors are always inlined.
FLAGS += ["-Wno-attributes", "-Wno-psabi"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g1"]
checked = os.environ.get("TSCKIT_CHECKED_BUILD") == "1"

extensions = [
    Extension(
        ".".join(path.relative_to("src").with_suffix("").parts),
        [str(path)],
        include_dirs=[str(path.parent)],
        depends=[str(header) for header in path.parent.glob("*.h")],
        extra_compile_args=FLAGS + SANITIZERS * checked,
        extra_link_args=SANITIZERS * checked,
    )
    for path in sorted(Path("src").rglob("*.pyx"))
]
directives = {
    "language_level": 3,
    "boundscheck": checked,
    "initializedcheck": checked,
    "wraparound": False,
    "cdivision": True,
}
# Checked and ordinary builds must not reuse each other's output.
build = "build/checked" if checked else "build/release"
setup(
    ext_modules=cythonize(
        extensions, build_dir=f"{build}/c", include_path=["src"], compiler_directives=directives
    ),
    options={"build": {"build_base": build}, "build_ext": {"parallel": os.cpu_count()}},
)
