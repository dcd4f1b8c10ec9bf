"""What runs any job: its order, its outputs, its cache, and the link to Snakemake. It knows no particular job."""
