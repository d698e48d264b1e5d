"""A session as a document: its steps' results, and a methods paragraph."""

from workbench.core.version import VERSION
from workbench.output.document import Block, Code, Heading, Paragraph, Table
from workbench.sessions.study import Study, analysis
from workbench.sessions.wording import command_line, methods_sentence


def report_blocks(study: Study, rows: int) -> list[Block]:
    blocks: list[Block] = [Heading(study.file.title or study.name, 1)]
    inputs: dict[str, str] = {}
    for step in study.file.steps:
        run = study.run(step.name)
        inputs |= run.inputs
        blocks += [Heading(step.name, 2), *[Paragraph(step.note)] * bool(step.note)]
        blocks.append(Code(command_line(step.analysis, step.parameters, study.name)))
        if step.result and run.outcome.tables != step.result.tables:
            blocks.append(Paragraph("This result differs from the one that the session recorded."))
        blocks += run.result.figures
        for name in run.result.names:
            table = run.result.rows(name)
            page = table.page(0, rows)
            if "anchor" in page and "before" in page:
                page = page.drop("hit", "cpos", "cpos_end", "anchor", strict=False)
            shown = f"{page.height:,} of " * (page.height < len(table))
            blocks.append(Table(f"{name} ({shown}{len(table):,} rows)", page))
        blocks += map(Paragraph, run.result.notes)
    blocks += [Heading("Methods", 2), Paragraph(_methods(study, inputs))]
    papers = sorted(
        {paper for step in study.file.steps for paper in analysis(step.analysis).parameters.papers}
    )
    return blocks + [Heading("References", 2), *map(Paragraph, papers)] * bool(papers)


def _methods(study: Study, inputs: dict[str, str]) -> str:
    sentences = [f"All results were computed with workbench {VERSION}."]
    for key, fingerprint in sorted(inputs.items()):
        kind, _, name = key.partition(":")
        if kind == "corpus":
            corpus = study.folder.corpus(name)
            years = corpus.documents["year"].drop_nulls().sort()
            dated = f", dated {years[0]} to {years[-1]}" if len(years) else ""
            sentences.append(
                f"The corpus {name} (fingerprint {fingerprint}) has {corpus.size:,} tokens in "
                f"{corpus.documents.height:,} documents{dated}."
            )
        elif kind != "step":
            sentences.append(f"The {kind} {name} had the fingerprint {fingerprint}.")
    for step in study.file.steps:
        sentences.append(methods_sentence(step))
        if papers := analysis(step.analysis).parameters.papers:
            sentences.append(
                "It follows "
                f"{' and '.join(paper[: paper.find(')') + 1] or paper for paper in papers)}."
            )
    return " ".join(sentences)
