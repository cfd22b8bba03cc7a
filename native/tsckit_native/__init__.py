"""Builds the Cython kernels of a plugin. It is needed only while building.

Any kernel can cimport the .pxd files of this folder, as `tsckit_native.NAME`. They must hold only
what leaves nothing to import at run time: C declarations, structs and inline functions.
"""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

__all__ = ["setup_kernels"]

HERE = Path(__file__).resolve().parent
CHECKED = os.environ.get("TSCKIT_CHECKED_BUILD") == "1"
# Without -O3 the loops stay scalar; with fused multiply-add, results would differ between CPUs.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
FLAGS += ["-Wno-psabi"]  # functions that take wide vectors are always inlined
# On x86-64, clang would take four wide vectors at a time, which is more than short loops hold, and
# would turn the kernels' branch-free choices back into branches.
CLANG_FLAGS = ["-mllvm", "-force-vector-interleave=1", "-mllvm", "-x86-cmov-converter=false"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1", "-g1"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
}
# Builds of different kinds must not reuse each other's output.
COMPILER = re.sub(r"\W+", "-", os.environ.get("CC", "default"))
BUILD = f"build/{'checked' if CHECKED else 'release'}-{COMPILER}"


def setup_kernels() -> None:
    """Run setuptools' `setup`, with a module for each .pyx file under src/."""
    setup(
        ext_modules=[_extension(path) for path in _sources("pyx")],
        cmdclass={"build_ext": _BuildKernels, "sdist": _SdistWithKernels},
        options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
    )


def _sources(*endings: str) -> list[Path]:
    return sorted(path for ending in endings for path in Path("src").rglob(f"*.{ending}"))


def _extension(path: Path) -> Extension:
    return Extension(
        ".".join(path.relative_to("src").with_suffix("").parts),
        [str(path)],
        include_dirs=[str(path.parent), str(HERE)],
        extra_compile_args=FLAGS + SANITIZERS * CHECKED,
        extra_link_args=SANITIZERS * CHECKED,
    )


def _remove_attributes_from_variables(path: Path) -> None:
    """Cython repeats a return type such as `avx2_int` on local variables, which clang refuses."""
    code = path.read_bytes()
    code, count = re.subn(rb"\bTSCKIT_[A-Z0-9_]+ (?=\w+ __pyx_(r|t_\d+)\b)", b"", code)
    if count:
        path.write_bytes(code)


class _BuildKernels(build_ext):
    """Translates to C only when a build is asked for, not for metadata or an sdist."""

    def run(self) -> None:
        translated = cythonize(
            self.extensions,
            build_dir=f"{BUILD}/c",
            include_path=["src", str(HERE.parent)],
            compiler_directives=DIRECTIVES,
        )
        shared = [str(path) for path in (*_sources("h"), *HERE.glob("*.h"), __file__)]
        for extension, result in zip(self.extensions, translated, strict=True):
            # The result also has what the file's `# distutils:` comments ask for.
            vars(extension).update(vars(result), depends=shared)
            _remove_attributes_from_variables(Path(result.sources[0]))
        super().run()

    def build_extensions(self) -> None:
        if platform.machine() == "x86_64" and self._accepts(CLANG_FLAGS):
            for extension in self.extensions:
                extension.extra_compile_args = [*extension.extra_compile_args, *CLANG_FLAGS]
        super().build_extensions()

    def _accepts(self, flags: list[str]) -> bool:
        command = [*self.compiler.compiler_so, *flags, "-xc", "-S", "-o", "-", os.devnull]
        return subprocess.run(command, capture_output=True).returncode == 0


class _SdistWithKernels(sdist):
    """Adds the kernels' sources, and this package as native/, so that an sdist builds alone."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        kernels = map(str, _sources("pxd", "pxi", "h"))
        super().make_release_tree(base_dir, sorted({*files, *kernels}))
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(HERE, Path(base_dir, "native", HERE.name), ignore=ignored)
