"""Users' CSV files, workbooks and times."""
