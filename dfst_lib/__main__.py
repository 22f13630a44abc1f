from dfst_lib.cli import main

raise SystemExit(main())
