from bookwheel.cli import main

main()
