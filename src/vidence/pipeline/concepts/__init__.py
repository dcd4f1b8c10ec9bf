"""The jobs of workflow/rules/concepts.smk, concept_chain.smk and search.smk."""
