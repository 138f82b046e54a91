from wayfar.commands.main import main

main()
