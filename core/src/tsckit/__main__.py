"""The program behind `tsc`, and `python -m tsckit` for people whose `tsc` is TypeScript's."""

import atexit
import gc
import os
import signal
import sys

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    """Run `tsc`. A polite kill or a hang-up ends it as Ctrl-C does, leaving no temporary file."""
    # Imports make many objects and no garbage, so collecting among them, or at exit, is waste.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # After NumPy's import and each product, OpenBLAS's idle threads spin for a tenth of a second,
    # on the cores that ours need. This allows them 2**20 cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    heeded = [number for number in _STOPS if signal.getsignal(number) is not signal.SIG_IGN]
    try:
        for number in heeded:
            signal.signal(number, signal.default_int_handler)
        from tsckit.cli import tsc

        tsc(prog_name="tsc")
    except KeyboardInterrupt:  # before any command has started
        if "--debug" in sys.argv:
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    finally:
        for number in heeded:  # nothing is left to save, and Python would print a traceback
            signal.signal(number, signal.SIG_DFL)


if __name__ == "__main__":
    main()
