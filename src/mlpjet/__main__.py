"""`python -m mlpjet`."""

from mlpjet.cli import main

if __name__ == "__main__":
    main()
