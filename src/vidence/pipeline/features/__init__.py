"""The jobs of workflow/rules/features.smk: from video files to packs of frame vectors."""
