"""Plan the provenance and report.html."""

from pathlib import Path

from vidence.concepts.annotation import concepts_of
from vidence.datasets.collection import TEST
from vidence.fingerprint import code_digest, file_digest
from vidence.learn.methods.registry import METHODS, method_code
from vidence.pipeline.engine.folders import STORED
from vidence.pipeline.engine.plan import Plan, Resources
from vidence.pipeline.study import Study

_PACKAGE = Path(__file__).parents[2]


def plan_report(plan: Plan, study: Study, subshots: int) -> None:
    config, whole, listed = study.config, study.wildcards(), study.collection.concepts.subshots
    plan.add_facts(study.name, "videos", study.listing())
    own = config.model_dump(mode="json") | {"datasets": {study.name: study.settings.model_dump(mode="json")}}
    provenance = plan.add("provenance", whole, config=own, stored=f"{STORED}/{study.name}")
    scores = subshots and subshots * len(concepts_of(study.collection))
    job = plan.add(
        "report",
        whole,
        Resources(memory_mb=1500 + len(study.collection.videos) / 10 + scores * 50 / 1e6, minutes=60 + scores / 1e6),
        name=study.name,
        caption=study.settings.caption,
        titles=study.collection.titles,
        keyframes={
            video.id: {subshot.name: subshot.keyframe for subshot in listed[video.id] if subshot.keyframe}
            for video in study.roles[TEST]
            if video.id in listed
        },
        seed=config.events.seed,
    )
    job.watches = [file_digest(_PACKAGE / "report/html" / name) for name in ("page.html", "page.css", "page.js")]
    provenance.watches = _computing_code(plan)


def _computing_code(plan: Plan) -> list[str]:
    """The provenance names the source, so it is written again after an edit that redoes any job."""
    files = (file for file in sorted(_PACKAGE.glob("pipeline/*/*.py")) if file.stem in plan.jobs)
    modules = (f"vidence.pipeline.{file.parent.name}.{file.stem}" for file in files)
    return [code_digest(*modules), *map(method_code, METHODS)]
