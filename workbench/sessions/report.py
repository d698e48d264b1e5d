"""A session as a document for a co-author: results, then methods, references and an appendix."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from workbench.core.errors import Cancelled, WorkbenchError
from workbench.core.figure import Figure
from workbench.core.phrases import listing
from workbench.core.result import Result
from workbench.core.task import progress
from workbench.core.version import VERSION
from workbench.engine.context import STEP
from workbench.engine.figure_finishing import is_generic_name
from workbench.engine.hit_names import hits_name
from workbench.engine.options import listed
from workbench.output.document import Block, Code, Contents, Heading, Paragraph, Picture, Table
from workbench.output.figures import printed_title
from workbench.sessions.entries import StepEntry
from workbench.sessions.methods.section import methods_section
from workbench.sessions.picking import with_sources
from workbench.sessions.report_tables import short_table
from workbench.sessions.study import Study
from workbench.sessions.wording import command_line, settings

ROWS = 10
_DIFFERS = "This result differs from the one that the session recorded."
_OLD_NOTE = "(This note was written for an earlier result.)"
_PLAIN_HEADINGS = {"search": "Examples", "sql": "A table computed with SQL"}
_INPUT_KINDS = {
    "corpus": "corpus",
    "coding": "coding",
    "model": "model",
    "query": "saved query",
    "table": "table",
    "weights": "language model",
}


def _subject(study: Study, analysis: str, parameters: dict[str, Any]) -> str:
    """The names of the step's competing forms, or that of its own query."""
    if source := parameters.get("variants_from"):
        column, _, values = str(source).partition("=")
        return listing(listed([values])) or column
    if variants := parameters.get("variant"):
        return listing(str(text).partition("=")[0].strip() for text in variants)
    query = parameters.get("query") if analysis != "sql" else None
    if not isinstance(query, str) or query.startswith(STEP):
        return ""
    corpus = parameters.get("corpus")
    return hits_name(query, study.folder.corpus(corpus) if corpus else None)


@dataclass
class Report:
    """With `full`, a step shows all its figures and tables, and not only the first."""

    study: Study
    steps: Sequence[StepEntry]
    title: str
    rows: int = ROWS
    full: bool = False
    greyscale: bool = False
    _numbers: Counter[str] = field(default_factory=Counter)  # of the figures and tables so far

    def blocks(self) -> list[Block]:
        if not self.steps:
            raise WorkbenchError("All steps are left out of the report. Pick some with --steps.")
        blocks: list[Block] = [Heading(self.title, 1), Contents()]
        for number, step in enumerate(self.steps, 1):
            progress("Writing the report", number - 1, len(self.steps))
            self._run(step)
            blocks += [Heading(f"{number}. {self._heading(step)}", 2), *self._results(step)]
        sections = {step.name: number for number, step in enumerate(self.steps, 1)}
        used = with_sources(self.study.file, self.steps)
        described = [*self.steps, *(step for step in used if step.name not in sections)]
        paragraphs, papers = methods_section(self.study, described, sections)
        blocks += [Heading("Methods", 2), *map(Paragraph, paragraphs)]
        if papers:
            blocks += [Heading("References", 2), *(Paragraph(text, "reference") for text in papers)]
        return [*blocks, Heading("Appendix: parameters", 2), *self._appendix(used, sections)]

    def _run(self, step: StepEntry) -> None:
        try:
            self.study.run(step.name)
        except Cancelled:
            raise
        except WorkbenchError as error:
            raise WorkbenchError(
                f"The step '{step.name}' failed. {error} Mend it, or leave it out with --steps."
            ) from None

    def _heading(self, step: StepEntry) -> str:
        """The user's title, else the user's name for the step, else what the step is about."""
        if step.title:
            return step.title
        if not is_generic_name(step.name, step.analysis):
            words = step.name.replace("_", " ").strip()
            return words[:1].upper() + words[1:]
        subject = _subject(self.study, step.analysis, self.study.run(step.name).parameters)
        figures = self.study.result(step.name).figures_in_order
        heading = figures[0].title if figures else step.analysis.capitalize()
        if step.analysis == "search" or not figures:
            heading = _PLAIN_HEADINGS.get(step.analysis, heading)
        is_named = not subject or f" {subject} " in f" {heading} ".replace(", ", " ")
        return heading if is_named else f"{heading}: {subject}"

    def _results(self, step: StepEntry) -> Iterator[Block]:
        run = self.study.run(step.name)
        result = run.result
        differs = step.result is not None and step.result.differs_from(run.outcome)
        if result.finding:
            yield Paragraph(result.finding, "finding")
        if differs:
            yield Paragraph(_DIFFERS, "remark")
        if step.note:
            is_old = step.note_is_old_for(run.outcome)
            yield Paragraph(f"{step.note} {_OLD_NOTE}" if is_old else step.note)
        for number, figure in enumerate(result.figures_in_order):
            if (self.full or number == 0 or figure.style) and not figure.is_empty:
                yield self._picture(figure)
        yield from self._tables(result, is_sorted=bool(step.parameters.get("sort")))

    def _numbered(self, kind: str, caption: str) -> str:
        self._numbers[kind] += 1
        return f"{kind} {self._numbers[kind]}. {caption}".strip()

    def _picture(self, figure: Figure) -> Picture:
        if self.greyscale:
            figure = figure.with_settings({"greyscale": True})
        return Picture(self._numbered("Figure", printed_title(figure)), figure)

    def _tables(self, result: Result, *, is_sorted: bool) -> Iterator[Table]:
        names = dict.fromkeys([result.first_table, *(result.names if self.full else ())])
        is_search = bool(result.provenance and result.provenance.analysis == "search")
        for name in names if self.rows else ():
            table = short_table(result, name, self.rows, spread=is_search and not is_sorted)
            if table.cells:
                yield replace(table, caption=self._numbered("Table", table.caption))

    def _appendix(self, steps: Sequence[StepEntry], sections: dict[str, int]) -> Iterator[Block]:
        inputs: dict[str, str] = {}
        for step in steps:
            run = self.study.run(step.name)
            inputs |= run.inputs
            place = f"section {sections[step.name]}" if step.name in sections else "not reported"
            yield Heading(f"Step {step.name} ({place})", 3)
            yield Code(command_line(step.analysis, run.parameters, self.study.name))
            values = "; ".join(
                f"{name} = {text}" for name, text in settings(step.analysis, run.parameters)
            )
            yield Paragraph(f"All settings: {values}.", "remark")
            if run.result.notes:
                yield Paragraph(f"Notes: {' '.join(run.result.notes)}", "remark")
        read = [(*key.split(":", 1), fingerprint) for key, fingerprint in sorted(inputs.items())]
        cells = [[_INPUT_KINDS[kind], *rest] for kind, *rest in read if kind in _INPUT_KINDS]
        if cells:
            yield Heading("Inputs", 3)
            caption = f"What workbench {VERSION} read. A fingerprint changes with the contents."
            yield Table(caption, ["kind", "name", "fingerprint"], cells, [False] * 3)
