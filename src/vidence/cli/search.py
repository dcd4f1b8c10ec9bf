"""Find shots by words, through the concepts that the words name.

    vidence search "boats on water"
    vidence search "boats without people" --rerank --output found.html
    vidence search "a kayak" --synonyms synonyms.csv --thumbnails frames --output found.csv

If no word matches a concept, near ones are suggested and the exit status is 1.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path

from vidence.cli.output import add_force, chosen_format, write_csv, write_parts
from vidence.concepts.search.searcher import TOP, Hit, Searcher, SearchResult
from vidence.console import say
from vidence.console.text import format_table, printable
from vidence.detection.formats import clock
from vidence.errors import InputError
from vidence.report.overwriting import check_outputs

MAX_PICTURES = 1000
_FORMATS = {".txt": "table", ".csv": "csv", ".json": "json", ".html": "html"}
_NAMES_SHOWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("words", metavar="QUERY", nargs="*", help="what to look for, in English")
    add("--index", type=Path, metavar="FOLDER", help="results/<dataset>, or one index (default: the one in results/)")
    add("-n", "--top", type=int, default=TOP, metavar="N", help=f"how many shots to give (default: {TOP})")
    add("--rerank", action="store_true", help="refine the order by the other concepts that the top shots share")
    add("--synonyms", type=Path, metavar="TABLE", help="your own words for concepts: the columns `word` and `concept`")
    add("--split", help="search only the videos of this split, such as test or unlabelled")
    add("-f", "--format", choices=list(_FORMATS.values()), help="default: by the suffix of --output, or else table")
    add("-o", "--output", type=Path, metavar="FILE", help="write here; an .html page holds its thumbnails")
    add("--thumbnails", type=Path, metavar="FOLDER", help="save each shot's keyframe here")
    add("--list", action="store_true", help="list the concepts that can be searched for")
    add_force(parser)


def run(options: argparse.Namespace) -> int:
    kind = chosen_format(options, _FORMATS)
    if kind == "html" and options.output is None:
        raise InputError("a page needs a file: give --output found.html")
    if bool(options.words) == options.list:
        raise InputError('give either a query, as in vidence search "boats on water", or --list')
    searcher = Searcher(options.index, synonyms=options.synonyms, split=options.split)
    listing = "".join(printable(concept) + "\n" for concept in searcher.concepts) if options.list else None
    check_outputs([options.output], force=options.force, inputs=[options.synonyms], content=listing)
    if listing is not None:
        write_parts(options.output, [listing])
        return 0
    result = searcher.search(printable(" ".join(options.words)), top=options.top, rerank=options.rerank)
    if len(result.hits) > MAX_PICTURES and (options.thumbnails or kind == "html"):
        raise InputError(f"pictures are made for up to {MAX_PICTURES:,} shots: lower --top")
    notes = list(_notes(result, searcher.concepts))
    say("\n".join(notes))
    if options.thumbnails:
        from vidence.report.search_thumbnails import with_thumbnails  # the decoder is slow to import

        result = with_thumbnails(result, options.thumbnails, options.force)
        if without := sum(hit.thumbnail is None for hit in result.hits):
            say(f"No thumbnail for {without:,} of the shots: their videos cannot be read.")

    if kind == "html":
        from vidence.report.html.search_page import write_search_page

        write_search_page(options.output, result, notes, [_when(hit) for hit in result.hits])
    elif kind == "csv":
        rows = (tuple((asdict(hit) | {"concepts": _concepts(hit, "|")}).values()) for hit in result.hits)
        write_csv(options.output, [field.name for field in fields(Hit)], rows)
    elif kind == "json":
        write_parts(options.output, [json.dumps(asdict(result), indent=2), "\n"])
    else:
        lines = [(hit.rank, hit.score, hit.video, _when(hit), _concepts(hit, ", ")) for hit in result.hits]
        table = format_table(("rank", "score", "video", "when", "concepts"), lines)
        write_parts(options.output, [table, "\n"] if lines else [])
    return int(not result.hits)


def _notes(result: SearchResult, concepts: Sequence[str]) -> Iterator[str]:
    if result.matches:
        yield "Concepts: " + ", ".join(f"{'not ' * m.negated}{m.concept} ({m.weight:.0%})" for m in result.matches)
    if result.unmatched or not result.matches:
        missed = ", ".join(result.unmatched) if result.matches else result.query
        near = f" Did you mean: {', '.join(result.suggestions)}?" if result.suggestions else ""
        yield f'No concept matches "{missed}".{near}'
    if not result.matches:
        yield f"The index has {_some(concepts)}."
        yield "See them all with --list, give them your words with --synonyms, or add new ones under `concepts.names`."
    if result.context:
        yield f"Reranked by {_some(result.context)}."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else "")


def _when(hit: Hit) -> str:
    return hit.shot if hit.start is None or hit.end is None else f"{clock(hit.start)}-{clock(hit.end)}"


def _concepts(hit: Hit, separator: str) -> str:
    return separator.join(f"{concept} {score:.2f}" for concept, score in hit.concepts.items())
