"""`python -m pacmdp.cli`."""

from pacmdp.cli.app import main

main()
