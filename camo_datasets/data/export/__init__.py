"""A folder of Parquet files with a dataset card, which stock `datasets` loads."""
