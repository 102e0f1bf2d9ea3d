from fecli.cli import main

main()
