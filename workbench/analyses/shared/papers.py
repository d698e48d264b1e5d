"""References for the methods paragraph of a report."""

VNC = (
    "Gries, S. Th. & Hilpert, M. (2008). The identification of stages in diachronic data: "
    "variability-based neighbour clustering. Corpora 3(1)."
)
PERIODIZATION = (
    "Perek, F. & Hilpert, M. (2017). A distributional semantic approach to the periodization of "
    "change in the productivity of constructions. International Journal of Corpus "
    "Linguistics 22(4)."
)
COLLOSTRUCTIONS = (
    "Stefanowitsch, A. & Gries, S. Th. (2003). Collostructions: investigating the interaction of "
    "words and constructions. International Journal of Corpus Linguistics 8(2)."
)
TOKEN_SPACES = (
    "Hilpert, M. & Correia Saavedra, D. Using token-based semantic vector spaces for "
    "corpus-linguistic analyses: from practical applications to tests of theoretical claims. "
    "Corpus Linguistics and Linguistic Theory. doi:10.1515/cllt-2017-0009."
)
