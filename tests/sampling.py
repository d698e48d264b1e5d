"""For the tests that compile and sample for real."""

from tests.conftest import lacking
from workbench.core.errors import WorkbenchError
from workbench.stats.stan.sampler import require_stan


def need_stan(sampler):
    try:
        require_stan(sampler)
    except WorkbenchError:
        lacking("PyStan and a C++ compiler" if sampler == "stan" else sampler)
