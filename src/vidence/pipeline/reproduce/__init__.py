"""The jobs of workflow/rules/reproduce.smk."""
