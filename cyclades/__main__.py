from cyclades.cli import main

main()
