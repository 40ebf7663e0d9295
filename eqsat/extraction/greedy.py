"""Greedy DAG extraction: from each known term, take every change that lowers the cost of the whole."""

from __future__ import annotations

from collections import Counter
from heapq import heapify, heappop, heappush

from eqsat.extraction.problem import Choice, Option, Problem

_WORK = 50_000  # classes visited, for each start
_WORK_PER_CLASS = 100
_NOISE = 1e-9

Users = dict[int, list[tuple[int, Option]]]


def extract(problem: Problem) -> Choice:
    users: Users = {number: [] for number in problem.options}
    for number, options in problem.options.items():
        for option in options:
            for needed in option.needs:
                users[needed].append((number, option))
    return min([_Search(problem, users, start).run() for start in problem.starts], key=problem.cost)


class _Search:
    """Counts the uses of each class, so that a change is priced by what it alone needs and frees."""

    def __init__(self, problem: Problem, users: Users, start: Choice) -> None:
        self._problem, self._users = problem, users
        self._choice = dict(start)
        self._uses: Counter[int] = Counter()
        self._work = _WORK + _WORK_PER_CLASS * len(problem.options)
        self._count((problem.root,), 1)

    def run(self) -> Choice:
        gained = True
        while gained and self._work > 0:
            self._choose_for_unused()
            gained = False
            for number, options in self._problem.options.items():
                for option in options if len(options) > 1 else ():
                    gained |= self._try([(number, option)])
            for users in self._users.values() if not gained else ():
                in_use = [user for user in users if self._uses[user[0]]]
                if len(in_use) > 1:  # a new shared class pays off only once two have moved to it
                    gained |= self._try(in_use) or self._try(in_use[::-1])
        return self._choice

    def _choose_for_unused(self) -> None:
        """Gives each unused class its cheapest tree, in which the classes in use are free."""
        options = self._problem.options
        price = {number: 0.0 for number in options if self._uses[number]}
        self._choice = {number: self._choice[number] for number in price}
        queue = [
            (option.cost, number, options[number].index(option))
            for number in options
            for option in options[number]
            if number not in price and all(needed in price for needed in option.needs)
        ]
        heapify(queue)
        while queue:
            total, number, index = heappop(queue)
            if number not in price:
                price[number], self._choice[number] = total, options[number][index]
                for user, option in self._users[number]:
                    if user not in price and all(needed in price for needed in option.needs):
                        total = option.cost + sum(price[needed] for needed in option.needs)
                        heappush(queue, (total, user, options[user].index(option)))
        self._work -= len(options)

    def _try(self, changes: list[tuple[int, Option]]) -> bool:
        """Makes the first possible change, and each later one that costs nothing. Keeps a net gain."""
        undo: list[tuple[int, Option]] = []
        total = 0.0
        for number, option in changes:
            if self._work <= 0 or not self._uses[number] or not self._is_possible(number, option):
                continue
            previous = self._choice[number]
            extra = self._switch(number, option)
            if undo and extra > _NOISE:
                self._switch(number, previous)
            else:
                undo.append((number, previous))
                total += extra
        if total < -_NOISE:
            return True
        for number, previous in reversed(undo):
            self._switch(number, previous)
        return False

    def _is_possible(self, number: int, option: Option) -> bool:
        """Whether the option is a change, can be computed, and does not lead back to its own class."""
        choice = self._choice
        if option == choice[number] or not all(needed in choice for needed in option.needs):
            return False
        seen = set(choice[number].needs)  # these cannot lead back, or there would be a cycle already
        stack = list(option.needs)
        while stack:
            if (below := stack.pop()) == number:
                return False
            if below not in seen:
                seen.add(below)
                stack += choice[below].needs
                self._work -= 1
        return True

    def _switch(self, number: int, option: Option) -> float:
        previous, self._choice[number] = self._choice[number], option
        return option.cost + self._count(option.needs, 1) - previous.cost - self._count(previous.needs, -1)

    def _count(self, classes: tuple[int, ...], change: int) -> float:
        """Adds or drops one use of each. Returns the cost of all that came into use or went out of it."""
        total, stack = 0.0, list(classes)
        while stack:
            number = stack.pop()
            self._uses[number] += change
            self._work -= 1
            if self._uses[number] == max(change, 0):
                total += self._choice[number].cost
                stack += self._choice[number].needs
        return total
