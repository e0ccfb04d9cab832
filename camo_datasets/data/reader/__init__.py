"""The one reader of users' data. It finds the files, reads each as a table, picks its columns, and makes records."""
