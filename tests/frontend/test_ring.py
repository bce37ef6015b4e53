from collections import Counter

from pagetext_frontend.lookup.ring import Ring

KEYS = [f"https://example.com/{n}" for n in range(5000)]


def owners(*names):
    ring = Ring(dict.fromkeys(names))
    return [ring.owner(key).name for key in KEYS]


def test_keys_spread_evenly_whatever_the_order_of_the_list():
    assert max(Counter(owners("a", "b", "c", "d")).values()) < 1.15 * len(KEYS) / 4
    assert owners("a", "b", "c", "d") == owners("d", "b", "a", "c")


def test_a_new_retriever_takes_its_share_and_nothing_else_moves():
    moved = [new for old, new in zip(owners("a", "b", "c"), owners("a", "b", "c", "d"), strict=True) if old != new]
    assert set(moved) == {"d"}
    assert 0.2 < len(moved) / len(KEYS) < 0.3
