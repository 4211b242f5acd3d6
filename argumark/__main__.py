from argumark.cli import main

main()
