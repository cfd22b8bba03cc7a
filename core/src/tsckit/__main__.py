"""`python -m tsckit`, for people whose `tsc` is TypeScript's."""

from tsckit.cli import main

if __name__ == "__main__":
    main()
