"""The posts of a conversation that an author chained to one of their own."""

from collections import defaultdict
from collections.abc import Mapping


def own_thread(linked: str, parents: Mapping[str, str | None]) -> list[str]:
    """`parents` has only the author's posts, oldest first. So their answers to other people's replies are left out."""
    thread = {linked: None}
    above = linked
    while (parent := parents[above]) and parent in parents and parent not in thread:
        thread[above := parent] = None
    thread = dict.fromkeys(reversed(thread))
    children = defaultdict[str | None, list[str]](list)
    for post, parent in parents.items():
        children[parent].append(post)
    waiting = children[linked][::-1]
    while waiting:
        if (post := waiting.pop()) not in thread:
            thread[post] = None
            waiting += children[post][::-1]
    return list(thread)
