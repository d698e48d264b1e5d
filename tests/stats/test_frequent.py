from collections import Counter

import numpy as np
import pytest

from workbench.stats.frequent import FrequentKeys, Numbering


@pytest.mark.parametrize("scale", [1, 10**12])
@pytest.mark.parametrize("capacity", [20, 10_000])
def test_every_key_above_the_error_is_kept_with_nearly_its_count(scale, capacity):
    batches = np.random.default_rng(1).zipf(1.3, (8, 500)) % 5000 * scale
    summary = FrequentKeys(capacity)
    for keys in batches:
        summary.add(keys, np.ones(len(keys), dtype=np.int32))
    kept = dict(zip(summary.keys.tolist(), summary.counts.tolist(), strict=True))
    assert len(kept) <= capacity
    assert summary.error <= batches.size // (capacity + 1)
    for key, count in Counter(batches.ravel().tolist()).items():
        assert count - summary.error <= kept.get(key, 0) <= count


@pytest.mark.parametrize("scale", [1, 10**12])
def test_unknown_keys_share_the_next_number(scale):
    numbering = Numbering(np.array([2, 5, 9]) * scale)
    assert numbering(np.array([9, 0, 2, 6, 5, 10, 99]) * scale).tolist() == [2, 3, 0, 3, 1, 3, 3]
