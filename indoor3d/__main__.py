from indoor3d.cli import main

main()
