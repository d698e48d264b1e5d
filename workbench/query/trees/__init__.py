"""CorpusSearch text -> conditions -> plan -> hits, on the trees of a Penn treebank."""
