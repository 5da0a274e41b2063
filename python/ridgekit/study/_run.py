"""Running a study, and writing its folder."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ridgekit import tables
from ridgekit._rules.registry import Rule
from ridgekit._simulation.scenarios import Gaussian, Scenarios
from ridgekit._simulation.workers import Piece, merge, progress_bar, run_pieces, worker_count
from ridgekit._support import runtime
from ridgekit._support.atomic import write_bytes
from ridgekit._support.extras import needs_extra
from ridgekit.study._application import Application, apply
from ridgekit.study._checkpoint import open_checkpoint
from ridgekit.study._definition import Study
from ridgekit.study._document import format_document
from ridgekit.study._expansion import OPTIONAL_AXES, Variant, expand
from ridgekit.study._file import FILE_VERSION

if TYPE_CHECKING:
    import pandas as pd

CHECKPOINT = "checkpoint.sqlite"
_TABLE_FILES = {"tables.txt": "text", "tables.md": "markdown", "tables.tex": "latex"}
_TEXT_FILES = ("results.csv", "record.json", *_TABLE_FILES)
_FIGURE_FILES = ("overview.pdf", "emse.pdf")


def run(
    study: Study,
    output: str | os.PathLike[str] | None = None,
    *,
    figures: bool = True,
    applications: dict[str, Application] | None = None,
    threads: int | None = None,
    jobs: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Run every scenario of a study.

    Args:
        study: From `load`, `preset` or `Study`.
        output: A folder for the results, tables, figures and record. Scenarios are saved as they finish,
            and running the same study again resumes from them. No file is ever replaced: a folder that holds
            another study, or someone else's file under one of our names, is refused.
        figures: Whether to draw the folder's figures, which need matplotlib.
        applications: What `apply` gave for this study, if you have it; the folder then need not wait for it.
        threads, jobs, progress: As for `simulate`.

    Returns:
        The columns design, beta, any errors and any leverage, then those of `simulate`, the rank measure
        included. If the folder is from an earlier release, ``attrs["notices"]`` says what that changed.
        The applications are written to the folder, and `apply` returns them.
    """
    if not isinstance(study, Study):
        raise ValueError(f"study must be a Study, from study.load or study.preset, not {study!r}")
    if applications is not None and list(applications) != list(study.applications):
        raise ValueError("applications must be what study.apply gave for this study")
    variants = expand(study)
    scenarios = list(variants.values())
    thread_count, workers = runtime.thread_count(threads), worker_count(jobs)

    def finish(pieces: list[Piece], keep: Callable[[Piece], Piece]) -> list[Piece]:
        total = sum(map(len, scenarios)) * study.replications
        done = sum(piece.stop - piece.start for piece in pieces) * study.replications
        pending = list(_pending(scenarios, pieces))
        with (
            progress_bar(progress, total, done) as advance,
            closing(run_pieces(scenarios, pending, thread_count, workers, advance)) as arrivals,
        ):
            pieces += map(keep, arrivals)
        return pieces

    if output is None:
        return _to_frame(variants, finish([], lambda piece: piece))

    folder = Path(output)
    if applications is None:
        applications = apply(study)  # first, so that bad data do not surface after hours
    application_files = {f"application-{name}.csv": each for name, each in applications.items()}
    names = (*_TEXT_FILES, *application_files, *(_FIGURE_FILES if figures else ()))
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file; the results need a folder")
    if not (folder / CHECKPOINT).exists():
        _refuse_foreign_files(folder, names, own=())  # before a checkpoint of ours litters the folder
    folder.mkdir(parents=True, exist_ok=True)
    rules = {label: k.formula if isinstance(k, Rule) else k for label, k in scenarios[0].rules.items()}
    rules |= {label: str(k) for label, k in rules.items() if isinstance(k, Gaussian)} | dict(
        study.competitors
    )
    with open_checkpoint(folder / CHECKPOINT, study, scenarios, rules) as checkpoint:
        _refuse_foreign_files(folder, names, checkpoint.files())
        checkpoint.upgrade(folder)
        pieces = finish(checkpoint.pieces, checkpoint.add)
        results = _to_frame(variants, pieces)
        if checkpoint.notices:
            results.attrs["notices"] = checkpoint.notices
        _refuse_foreign_files(folder, names, checkpoint.files())  # hours may have passed
        checkpoint.claim(names)
        for name in names:
            # One that is there is whole, and its owner may have edited it since.
            if os.path.lexists(folder / name):
                continue
            if name in application_files:
                contents = tables.render(application_files[name].comparison, "csv").encode()
            elif name == "record.json":
                contents = _record(study, rules, pieces).encode()
            else:
                contents = _contents(name, study, results, applications)
            write_bytes(folder / name, contents)
    return results


def _pending(variants: Sequence[Scenarios], finished: Sequence[Piece]) -> Iterator[tuple[int, range]]:
    """The runs of scenarios that no finished piece covers."""
    for variant, scenarios in enumerate(variants):
        position = 0
        for start, stop in sorted(
            (piece.start, piece.stop) for piece in finished if piece.variant == variant
        ):
            yield variant, range(position, start)
            position = stop
        yield variant, range(position, len(scenarios))


def _to_frame(variants: dict[Variant, Scenarios], pieces: Sequence[Piece]) -> pd.DataFrame:
    import pandas as pd

    frames = [
        scenarios.to_frame(merge([piece for piece in pieces if piece.variant == variant]))
        for variant, scenarios in enumerate(variants.values())
    ]
    results = pd.concat(frames, keys=list(variants), names=list(Variant._fields))
    results = results.reset_index(list(Variant._fields)).reset_index(drop=True)
    unused = [axis for axis, usual in OPTIONAL_AXES.items() if (results[axis] == usual).all()]
    return results.drop(columns=unused + ["errors"] * ("sigma2" not in results))


def _refuse_foreign_files(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    for name in names:
        if name not in own and os.path.lexists(folder / name):
            raise ValueError(
                f"{folder / name} exists and is not this study's; move it, or choose another folder"
            )


def _contents(name: str, study: Study, results: pd.DataFrame, applications: dict[str, Application]) -> bytes:
    if name in _TABLE_FILES:
        return format_document(results, _TABLE_FILES[name], study, applications).encode()
    if name == "results.csv":
        return tables.render(results, "csv", index=False).encode()
    with needs_extra("plot", "all else is written, but drawing the figures"):
        from ridgekit.study._figures import emse_pages, overview, to_pdf
    labelled = results.replace({"rule": dict(study.labels)})
    return to_pdf([overview(labelled)] if name == "overview.pdf" else emse_pages(labelled))


def _record(study: Study, rules: dict[str, Any], pieces: Sequence[Piece]) -> str:
    """What it takes to get the same numbers again."""
    builds = Counter[tuple[str, str]]()
    for piece in pieces:
        builds[piece.version, piece.simd] += piece.stop - piece.start
    record = {
        "version": FILE_VERSION,
        "seed": study.seed,
        "computed_by": [
            {"ridgekit": version, "simd": simd, "scenarios": count}
            for (version, simd), count in sorted(builds.items())
        ],
        "rules": {label: str(k) for label, k in rules.items()},
        "study": study.settings(),
    }
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"
