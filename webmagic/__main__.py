from webmagic.cli import main

raise SystemExit(main())
