from usqlpy.cli import main

main()
