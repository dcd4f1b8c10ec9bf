"""The jobs of workflow/rules/events.smk and event_results.smk."""
