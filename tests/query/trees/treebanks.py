"""Importing trees that a test writes out."""


def add_trees(workspace, folder, texts, name="trees"):
    """`texts` has the text of each file by its name, which may start with a year."""
    folder = folder / f"{name}-files"
    folder.mkdir(exist_ok=True)
    for file, text in texts.items():
        (folder / f"{file}.psd").write_text(text, encoding="utf-8")
    workspace.import_corpus(name, folder, format="penn", replace=True)
    return workspace.corpus(name)
