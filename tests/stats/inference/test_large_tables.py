"""A table that is worked on in parts gives what it gives as a whole."""

from polars.testing import assert_frame_equal

from workbench.stats.inference import counts


def test_keywords_do_not_depend_on_how_many_entries_are_taken_at_once(demo, monkeypatch):
    options = {"where": "year < 1810", "against": "year between 1810 and 1830"}
    whole = demo.keywords(**options).table
    monkeypatch.setattr(counts, "ENTRIES_AT_ONCE", 1_000)
    assert_frame_equal(demo.keywords(**options).table, whole)
    assert whole["significant"].any()
