from inspector.gui.launch import main

main()
