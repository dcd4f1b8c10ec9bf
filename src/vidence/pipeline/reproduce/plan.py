"""Plan the target `published_tables`."""

from vidence.config.run import PublishedTables
from vidence.errors import InputError
from vidence.fingerprint import file_digest
from vidence.learn.methods.registry import method_code
from vidence.pipeline.engine.plan import Plan, Resources
from vidence.reproduce.learning_sets import FILES
from vidence.reproduce.published import ROWS

NAME = "mil-and-proportions"
_MIL_REPEATS = 5


def plan_published_tables(plan: Plan, config: PublishedTables) -> None:
    if (folder := config.folder) is None:
        return
    if missing := [folder / file for file in FILES.values() if not (folder / file).is_file()]:
        raise InputError(f"`published_tables.folder`: {file} is missing" for file in missing)
    for number, row in enumerate(ROWS):
        wildcards = {"dataset": NAME, "row": f"{row.data}.{row.method}.{row.kernel}"}
        repeats = config.repeats if row.method == "psvm" else _MIL_REPEATS
        resources = Resources(minutes=10 * config.repeats)
        job = plan.add("published_row", wildcards, resources, row=number, folder=folder, repeats=repeats)
        job.watches = file_digest(folder / FILES[row.data]), method_code(row.method)
    plan.add("published_table", {"dataset": NAME}).on_request = True
