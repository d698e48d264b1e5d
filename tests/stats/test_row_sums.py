"""The compiled sums of a large table equal those of a small one."""

import pytest
from polars.testing import assert_frame_equal

from workbench.analyses.ngrams import counting


@pytest.mark.parametrize("kept_bytes", [10**9, 100_000])
def test_the_compiled_sums_give_the_same_divergences(demo, monkeypatch, kept_bytes):
    options = {"where": "year < 1850", "periods": 20, "shuffles": 2, "window": 0}
    expected = demo.divergence(**options)
    monkeypatch.setattr(counting, "COMPILED_ENTRIES", 0)
    monkeypatch.setattr(counting, "KEPT_BYTES", kept_bytes)
    found = demo.divergence(**options)
    for name in expected.names:
        assert_frame_equal(found[name], expected[name])
