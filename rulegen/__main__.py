from rulegen.cli.app import main

main()
