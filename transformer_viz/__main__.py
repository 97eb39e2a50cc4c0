from transformer_viz.cli import main

raise SystemExit(main())
