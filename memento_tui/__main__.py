from memento_tui.cli import main

raise SystemExit(main())
