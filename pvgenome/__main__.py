"""``python -m pvgenome``."""

from pvgenome.cli._main import main

main()
