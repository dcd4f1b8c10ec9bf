"""A search's shots as one page that holds its pictures and needs no script."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from vidence.concepts.search.searcher import SearchResult
from vidence.console import counted
from vidence.report.html.inputs import Place
from vidence.report.html.media import Media
from vidence.storage import write_text

_LONGEST_SIDE = 320


def write_search_page(path: Path, result: SearchResult, notes: Sequence[str], times: Sequence[str]) -> None:
    """`notes` say how the query was read, and `times` when each shot is."""
    media = Media(path.parent)
    numbers = [(media.video(h.path), media.picture(Place(h.path, h.keyframe_time), _LONGEST_SIDE)) for h in result.hits]
    addresses, late, pictures = media.addresses(), media.picture_starts(), media.pictures()
    shown = [None if picture is None else pictures[picture] for _, picture in numbers]
    cards = [
        (hit, when, None if video is None else f"{addresses[video][0]}#t={late[video] + (hit.start or 0):.3f}", picture)
        for hit, when, (video, _), picture in zip(result.hits, times, numbers, shown, strict=True)
    ]
    template, style = (Path(__file__).with_name(name).read_text("utf-8") for name in ("search_page.html", "page.css"))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals["counted"] = counted
    page = environment.from_string(template).render(query=result.query, notes=notes, cards=cards, style=style)
    write_text(path, page.encode(errors="backslashreplace").decode())
