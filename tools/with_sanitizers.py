"""Runs a command with the runtime that kernels built by TSCKIT_CHECKED_BUILD=1 need (GCC)."""

import os
import subprocess
import sys

if __name__ == "__main__":
    # libstdc++ too, or the sanitizer cannot follow the C++ exceptions of torch and matplotlib.
    libraries = [
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    ]
    os.environ.update(
        LD_PRELOAD=" ".join(libraries),
        PYTHONMALLOC="malloc",
        # The interpreter never frees everything; leaks have a test of their own.
        ASAN_OPTIONS="detect_leaks=0:allocator_may_return_null=1",
    )
    os.execvp(sys.argv[1], sys.argv[1:])
