"""`jaxgames reproduce`"""

import contextlib
import importlib
import pkgutil
from pathlib import Path
from typing import Annotated

import jax
import typer

from jaxgames.errors import unknown
from jaxgames.scripts import studies
from jaxgames.scripts.reporting.output import fresh_folder, lasting_folder
from jaxgames.scripts.reporting.terminal import print_table
from jaxgames.scripts.studies import kept_runs
from jaxgames.scripts.studies.report import CLAIMS_HEADER, Study


def _find_studies() -> dict[str, Study]:
    packages = [module.name for module in pkgutil.iter_modules(studies.__path__) if module.ispkg]
    found = [importlib.import_module(f"{studies.__name__}.{package}.study").STUDY for package in packages]
    return {study.name: study for study in found}


STUDIES = _find_studies()
_UNOPTIMISED = "jax_disable_most_optimizations"
_RESUMABLE = " or ".join(", ".join(name for name in STUDIES if STUDIES[name].resumes).rsplit(", ", 1))


def reproduce(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=", ".join(STUDIES))],
    quick: Annotated[bool, typer.Option("--quick", help="A small size, to try the machinery.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help=f"The report's folder: new, empty, or that of a stopped {_RESUMABLE} study.",
            show_default="under reports/",
        ),
    ] = None,
) -> None:
    if study not in STUDIES:
        raise unknown("study", study, STUDIES)
    with contextlib.ExitStack() as stack:
        if STUDIES[study].resumes:
            claimed = lasting_folder(out or Path("reports", study + "-quick" * quick), kept_runs.RUNS)
        else:
            claimed = fresh_folder(out, default=Path("reports", study))
        folder = stack.enter_context(claimed)
        if quick:  # Most of its time is compiling.
            stack.callback(jax.config.update, _UNOPTIMISED, jax.config.read(_UNOPTIMISED))
            jax.config.update(_UNOPTIMISED, True)
        report = STUDIES[study].run(folder, quick)
        (folder / "report.md").write_text(
            report.markdown(f"jaxgames reproduce {study}", quick), encoding="utf-8"
        )
    for heading, claims in report.claims.items():
        print(f"{heading}\n")
        print_table(CLAIMS_HEADER, claims, text_columns=3)
        print()
    print(f"The report is {(folder if STUDIES[study].resumes else folder.parent) / 'report.md'}")
