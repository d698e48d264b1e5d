"""Concordances as other tools write them, made from a list of lines."""

import csv
import io
import json
from typing import NamedTuple
from xml.sax.saxutils import escape


class Line(NamedTuple):
    """The three parts are lists of (word, tag, lemma)."""

    text: str
    year: int
    genre: str
    left: list
    hit: list
    right: list


def tokens(text):
    """From `made/VBD/make way`. Without them, the tag is NN and the lemma is the word."""
    parts = (token.split("/") for token in text.split())
    return [(*each, "NN", each[0].lower())[:3] for each in parts]


def line(text, year, verb, genre="fic", left="and so at last she", right="to the old house ."):
    hit = [(verb, "VBD", verb), ("her", "PRP$", "her"), ("way", "NN", "way")]
    return Line(text, year, genre, tokens(left), hit, tokens(right))


def _parts(each, pattern="{0}"):
    return [" ".join(pattern.format(*token) for token in part) for part in each[3:]]


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def _tabbed(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def sheet(lines, **added):
    """A user's own sheet, with tags. `added` are further columns."""
    header = ["Text ID", "Year", "Genre", "Left", "Hit", "Right", *added]
    rows = [
        [*each[:3], *_parts(each, "{0}/{1}/{2}"), *(values[n] for values in added.values())]
        for n, each in enumerate(lines)
    ]
    return delimited([header, *rows])


def cqpweb(lines):
    parts = ["Context before", "Query item", "Context after"]
    header = ["Number of hit", "Text ID", *parts, *(f"Tagged {name.lower()}" for name in parts)]
    header += ["Genre", "Year", "URL", "Matchbegin corpus position"]
    url = "https://example.org/cqpweb/c/context.php?qname=q&batch={}"
    rows = [
        [n, e.text, *_parts(e), *_parts(e, "{0}_{1}"), e.genre, e.year, url.format(n), 10 * n]
        for n, e in enumerate(lines, 1)
    ]
    return _tabbed([header, *rows])


def sketch_engine(lines, hits=None):
    top = [["corpus", "c"], ["subcorpus", "-"], ["concordance size", hits or len(lines)]]
    top += [["query", 'Query:[lc="way"]'], ["Reference", "Left", "KWIC", "Right"]]
    rows = [[f"doc#{e.text},{e.year},{e.genre}", *_parts(e, "{0}/{1}/{2}-x")] for e in lines]
    for row in rows:
        row[1] = f"</s><s> {row[1]}"
    return "\ufeff" + delimited([*top, *rows], quoting=csv.QUOTE_ALL)


def no_sketch_engine(lines):
    rows = []
    for each in lines:
        (left, _, right), (_, hit, _) = _parts(each), _parts(each, "{0} /{1}/{2} ")
        rows.append(
            f"<line><ref>{each.text},{each.year}</ref><left_context>{escape(left)} </left_context>"
            f"<kwic> {escape(hit)}</kwic><right_context> {escape(right)}</right_context></line>"
        )
    heading = f"<heading><corpus>c</corpus><hits>{len(lines)}</hits></heading>"
    return f"<concordance>{heading}<lines>\n" + "\n".join(rows) + "</lines></concordance>"


def english_corpora(lines):
    rows = ([n, e.year, e.genre, e.text, *"ABC", *_parts(e)] for n, e in enumerate(lines, 1))
    return _tabbed(rows)


def kontext(lines):
    heading = f"corpus: c\nsubcorpus: \nconcordance size: {len(lines)}\nARF: 2\nquery: way (3)"
    rows = [[n, e.text, e.year, *_parts(e)] for n, e in enumerate(lines, 1)]
    top = [[heading, "", "", ""], ["", "doc.id", "doc.year"]]
    return delimited([*top, *rows], ";", quoting=csv.QUOTE_ALL)


def kontext_text(lines):
    rows = (
        "{}) {},{} | {} <{}> {}\n".format(n, each.text, each.year, *_parts(each))
        for n, each in enumerate(lines, 1)
    )
    return f"# Corpus: c\n# Hits: {len(lines)}\n\n" + "".join(rows)


def kontext_json(lines):
    names = ("left_context", "kwic", "right_context")
    records = (
        {"ref": {"doc.id": e.text, "doc.year": e.year}, **dict(zip(names, _parts(e), strict=True))}
        for e in lines
    )
    return "".join(json.dumps(record) + "\n" for record in records)


def korp(lines):
    header = ["corpus", "match_position", "left context", "match", "right_context"]
    rows = [["C", 9 * n, *_parts(e), e.text, f"{e.year}-01-02"] for n, e in enumerate(lines)]
    notes = [[text, *[""] * 6] for text in ("", "## start: 0", f"## Total hits: {len(lines)}")]
    return delimited([[*header, "text_title", "text_date"], *rows, *notes])


def korp_tokens(lines):
    rows = [[f"## Total hits: {len(lines)}", "", "", ""], ["match", "word", "lemma", "pos"]]
    for each in lines:
        fields = f'text_title: "{each.text}", text_date: "{each.year}"'
        rows.append([f"# C; text attributes: {fields}", "", "", ""])
        for mark, part in zip(("", "***", ""), each[3:], strict=True):
            rows += [[mark, word, f"|{lemma}|", tag] for word, tag, lemma in part]
    return delimited(rows)


def dwds(lines):
    header = ["No.", "Date", "Genre", "Bibl", "ContextBefore", "Hit", "ContextAfter"]
    rows = [[n, f"{e.year}-12-31", e.genre, e.text, *_parts(e)] for n, e in enumerate(lines, 1)]
    return delimited([header, *rows], quoting=csv.QUOTE_ALL)


def antconc(lines):
    return _tabbed([f"{each.year}_{each.text}.txt", *_parts(each)] for each in lines)


def cqp(lines):
    return "".join(
        "{:9}: <text_id {}><text_year {}>: {} <{}> {}\n".format(
            70 * n, each.text, each.year, *_parts(each, "{0}/{1}/{2}")
        )
        for n, each in enumerate(lines)
    )


# Each layout, with the extension of its file.
LAYOUTS = {
    sheet: "csv",
    cqpweb: "txt",
    sketch_engine: "csv",
    no_sketch_engine: "xml",
    english_corpora: "txt",
    kontext: "csv",
    kontext_text: "txt",
    kontext_json: "jsonl",
    korp: "csv",
    korp_tokens: "csv",
    dwds: "csv",
    antconc: "txt",
    cqp: "txt",
}


def import_lines(workspace, name, content, ending="csv", **options):
    path = workspace.folder.path.parent / f"{name}.{ending}"
    path.write_text(content, encoding="utf-8")
    return workspace.import_corpus(name, path, **{"model": "none", "replace": True, **options})
