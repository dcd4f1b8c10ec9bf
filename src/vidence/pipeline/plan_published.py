"""Plan the target `published_tables`."""

from vidence.config.run import PublishedTables
from vidence.datasets.learning_sets import FILES
from vidence.errors import InputError
from vidence.events.published import ROWS
from vidence.fingerprint import file_digest
from vidence.pipeline.folders import RESULTS
from vidence.pipeline.plan import ONLY_JOB, Plan, Resources

NAME = "mil-and-proportions"
_MIL_REPEATS = 5


def plan_published_tables(plan: Plan, config: PublishedTables) -> None:
    if (folder := config.folder) is None:
        return
    if missing := [folder / file for file in FILES.values() if not (folder / file).is_file()]:
        raise InputError(f"`published_tables.folder`: {file} is missing" for file in missing)
    with plan.on_request():
        rows = [
            plan.add(
                "published_row",
                NAME,
                f"{row.data}.{row.method}.{row.kernel}",
                Resources(minutes=10 * config.repeats),
                row=number,
                folder=folder,
                content=file_digest(folder / FILES[row.data]),
                repeats=config.repeats if row.method == "psvm" else _MIL_REPEATS,
            )
            for number, row in enumerate(ROWS)
        ]
        plan.add("published_table", NAME, ONLY_JOB, rows=rows, folder=f"{RESULTS}/{NAME}")
