"""References for the methods section of a report."""

VNC = (
    "Gries, S. Th. & Hilpert, M. (2008). The identification of stages in diachronic data: "
    "variability-based neighbour clustering. Corpora 3(1), 59-81."
)
PERIODIZATION = (
    "Perek, F. & Hilpert, M. (2017). A distributional semantic approach to the periodization of "
    "change in the productivity of constructions. International Journal of Corpus "
    "Linguistics 22(4), 490-520."
)
COLLOSTRUCTIONS = (
    "Stefanowitsch, A. & Gries, S. Th. (2003). Collostructions: investigating the interaction of "
    "words and constructions. International Journal of Corpus Linguistics 8(2), 209-243."
)
TOKEN_SPACES = (
    "Hilpert, M. & Correia Saavedra, D. (2017). Using token-based semantic vector spaces for "
    "corpus-linguistic analyses: from practical applications to tests of theoretical claims. "
    "Corpus Linguistics and Linguistic Theory 16(2). doi:10.1515/cllt-2017-0009."
)
PROBES = (
    "Veenboer, T. & Bloem, J. (2023). Using collostructional analysis to evaluate BERT's "
    "representation of linguistic constructions. Findings of ACL 2023, 12937-12951."
)
RANK_BIASED_OVERLAP = (
    "Webber, W., Moffat, A. & Zobel, J. (2010). A similarity measure for indefinite rankings. "
    "ACM Transactions on Information Systems 28(4), article 20."
)
SENTENCE_TRANSFORMERS = (
    "Reimers, N. & Gurevych, I. (2019). Sentence-BERT: sentence embeddings using Siamese "
    "BERT-networks. Proceedings of EMNLP-IJCNLP 2019, 3982-3992."
)
EMERGING_TRANSITIVES = (
    "Hou, L. & Smith, D. A. (2021). Emerging English transitives over the last two centuries. "
    "Proceedings of the Society for Computation in Linguistics 4, 71-80."
)
TYPICALITY = (
    "Degaetano-Ortlieb, S. & Teich, E. (2016). Information-based modeling of diachronic linguistic "
    "change: from typicality to productivity. Proceedings of LaTeCH 2016, 165-173."
)
CONSTANT_RATE = (
    "Kroch, A. (1989). Reflexes of grammar in patterns of language change. Language Variation "
    "and Change 1(3), 199-244."
)
MIXED_MODELS = (
    "Bates, D., Mächler, M., Bolker, B. & Walker, S. (2015). Fitting linear mixed-effects models "
    "using lme4. Journal of Statistical Software 67(1)."
)
FALSE_DISCOVERY = (
    "Benjamini, Y. & Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
    "and powerful approach to multiple testing. Journal of the Royal Statistical Society B "
    "57(1), 289-300."
)
FAMILIES_OF_TESTS = (
    "Benjamini, Y. & Bogomolov, M. (2014). Selective inference on multiple families of "
    "hypotheses. Journal of the Royal Statistical Society B 76(1), 297-318."
)
ROBUST_ERRORS = (
    "MacKinnon, J. G. & White, H. (1985). Some heteroskedasticity-consistent covariance matrix "
    "estimators with improved finite sample properties. Journal of Econometrics 29(3), "
    "305-325."
)
