"""A waiting line in which nobody's long list delays another's short one."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

Party = tuple[str, str]
"""A client, and a group of its work."""


class Lane(Generic[T]):
    """Clients take turns, and so do the groups of one client. Within a group, the first to come goes first."""

    def __init__(self) -> None:
        self._clients: OrderedDict[str, OrderedDict[str, OrderedDict[T, None]]] = OrderedDict()

    def add(self, item: T, party: Party, *, first: bool = False) -> None:
        group = self._clients.setdefault(party[0], OrderedDict()).setdefault(party[1], OrderedDict())
        group[item] = None
        group.move_to_end(item, last=not first)

    def remove(self, item: T, party: Party) -> None:
        groups = self._clients[party[0]]
        del groups[party[1]][item]
        if not groups[party[1]]:
            del groups[party[1]]
        if not groups:
            del self._clients[party[0]]

    def next(self, may_go: Callable[[Party], bool] = lambda _: True) -> T | None:
        """The item whose turn it is. Its party goes to the back. The item stays until it is removed."""
        for client, groups in self._clients.items():
            for name, group in groups.items():
                if may_go((client, name)):
                    self._clients.move_to_end(client)
                    groups.move_to_end(name)
                    return next(iter(group))
        return None
