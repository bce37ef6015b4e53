from contextlib import closing

from pagetext.embedded.store import Record, Store
from pagetext_common.exchange import Status

RECORD = Record(1.0, Status.ARTICLE, '"e"', bytes(100_000))


def test_reading_a_record_saves_it_from_eviction(tmp_path):
    with closing(Store(tmp_path / "store.sqlite", 1 << 20)) as store:
        for n in range(30):
            store.put(str(n), RECORD)
            assert store.get("0") == RECORD
        assert (store.get("1"), store.get("29")) == (None, RECORD)


def test_a_file_that_is_no_database_is_set_aside(tmp_path):
    (tmp_path / "store.sqlite").write_bytes(b"damaged" * 1000)
    with closing(Store(tmp_path / "store.sqlite", 1 << 20)) as store:
        assert store.get("a") is None
        store.put("a", RECORD)
        assert store.get("a") == RECORD
    assert (tmp_path / "store.damaged").read_bytes() == b"damaged" * 1000
