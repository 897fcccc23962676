"""`python -m kintag` is the `kintag` command."""

from .cli.main import main

main()
