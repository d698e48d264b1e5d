"""Importing trees that a test writes out."""


def add_trees(workspace, folder, texts, name="trees"):
    """`texts` has the text of each file by its name, which may start with a year."""
    folder = folder / f"{name}-files"
    folder.mkdir(exist_ok=True)
    for file, text in texts.items():
        (folder / f"{file}.psd").write_text(text, encoding="utf-8")
    workspace.import_corpus(name, folder, format="penn", replace=True)
    return workspace.corpus(name)


# Two clauses start at "who", and two noun phrases at "dogs" have the same words.
SAGA = """
( (IP-MAT (CP-FRL (WNP-1 (WPRO who-who))
                  (IP-SUB (NP-SBJ *T*-1) (VBD came-come)))
          (, ,-,)
          (VBD saw-see)
          (NEG not-not)
          (NP-OB1 (NP (NP (NS dogs-dog))) (PP (P of-of) (NP (N war-war))))
          (. .-.))
  (ID SAGA,1))

( (IP-MAT (NP-SBJ (PRO she-she)) (DOD did-do) (NEG not-not) (VB go-go) (. .-.))
  (ID SAGA,2))
"""
LETTER = """
( (CODE <P_1>))

( (IP-MAT (IP-MAT (NP-SBJ (PRO I-I)) (DOP do-do) (NEG not-not) (VB know-know))
          (CONJP (CONJ and-and) (IP-MAT (NP-SBJ *con*) (VBP care-care) (NEG not-not))))
  (ID LETTER,1))

( (CODE <END>))
"""
TEXTS = {"1500.saga": SAGA, "1600.letter": LETTER}
NEGATION = """node: IP*
coding_query:
1: {
    do: (IP* iDoms DO*) AND (IP* iDoms NEG)
    plain: (IP* iDoms VB[PD]) AND (IP* iDoms NEG)
    -: ELSE
}
2: { \\1: (IP* iDoms NP-SBJ) AND (NP-SBJ iDoms PRO) }
"""
