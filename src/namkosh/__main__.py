"""`python -m namkosh`."""

from namkosh.cli import main

main()
