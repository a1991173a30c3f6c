"""`python -m repot`."""

from repot.cli import main

if __name__ == "__main__":
    main()
