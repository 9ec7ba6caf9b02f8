"""``python -m pvgenome``."""

from pvgenome.cli import main

main()
