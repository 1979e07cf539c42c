from autonsga.cli import main

main()
