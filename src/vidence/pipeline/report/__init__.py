"""The jobs of workflow/rules/report.smk."""
