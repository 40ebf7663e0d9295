"""The cheapest known ways to one value in a lane of one width, and what they cost."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from eqsat.engine.fixed.rulebook import Template
from eqsat.engine.nodes import Sum

_LONGEST_BILL = 48  # a longer one is merged into one item, which keeps extraction linear

Bill = dict[tuple[Sum, int], float]  # the price of each value that is computed, by its width


class Way(NamedTuple):
    template: Template | None  # None for a change of width
    operands: list[Choice]
    is_written: bool = False  # the input has this operator on these values


class Choice:
    """If it `shares`, a value that several operands need is paid for once."""

    __slots__ = ("bill", "bits", "cost", "shares", "value", "ways")

    def __init__(self, value: Sum, bits: int, shares: bool) -> None:
        self.value, self.bits, self.shares = value, bits, shares
        self.cost = inf if value.items else 0
        self.bill: Bill = {}
        self.ways: list[Way] = []  # all with this cost and these items on their bills

    def offer(self, price: float, way: Way) -> None:
        key, bill = (self.value, self.bits), {}
        cost = price + sum([operand.cost for operand in way.operands])
        if self.shares and cost < inf:
            for operand in way.operands:
                bill.update(operand.bill)
            if key in bill:  # a detour through the value itself
                return
            if price:
                bill[key] = price
            cost = sum(bill.values())
        self._consider(cost, bill if len(bill) <= _LONGEST_BILL else {key: cost}, [way])

    def adopt(self, other: Choice) -> None:
        self._consider(other.cost, other.bill, other.ways)

    def _consider(self, cost: float, bill: Bill, ways: list[Way]) -> None:
        if cost < self.cost:
            self.cost, self.bill, self.ways = cost, bill, list(ways)
        elif cost == self.cost < inf and bill.keys() == self.bill.keys():
            self.ways += ways
