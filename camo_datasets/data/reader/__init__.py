"""The one reader of users' data: sources → files → tables → columns → records."""
