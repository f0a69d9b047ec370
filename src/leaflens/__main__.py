from leaflens.cli.main import main

main()
