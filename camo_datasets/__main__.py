from camo_datasets.cli import main

raise SystemExit(main())
