"""Which inputs can still change the outcome, once some are known."""

from rulegen.language.program import Program
from rulegen.logic.case import Row, names_read
from rulegen.logic.grid import Region, Undecided
from rulegen.logic.lists import Clause, ClauseList
from rulegen.logic.space import Space
from rulegen.logic.witnesses import RULE_SHARE


class Relevance:
    """Where the search or arithmetic leaves it open, an input counts as able to."""

    def __init__(self, program: Program) -> None:
        self._space = Space(program)
        self._grid = self._space.grid
        self._program = program

    def next_input(self, known: Row) -> tuple[str, int] | None:
        """The first input, reading down the rules that are still open, that matters; and the rule's position.

        None when every value of the other inputs gives the same outcome.
        """
        space, grid = self._space, self._grid
        settled = {space.index[name]: value for name, value in known.items()}
        for at, term in space.terms.items():
            values = [known[name] for name in term.inputs if name in known]
            if None in values or len(values) == len(term.inputs):
                settled[at] = term.value(known)
        grid.renew()
        answers = grid.meet(Region(grid.slab(at, 1 << space.axes[at].cell(value))) for at, value in settled.items())
        clauses = self._given(dict(enumerate(space.views[0].clause_list.clauses)), answers.box)
        open_list = ClauseList(grid, clauses.values())
        grid.renew()
        tried = set(settled)
        for rank, position in enumerate(clauses):
            axes = [at for at in grid.axes_in(self._tested(clauses[position].region)) if at not in tried]
            if axes and self._can_fire(open_list, rank):
                tried.update(axes)
                for name, at in self._in_reading_order(position, axes):
                    if name not in known and self._matters(clauses, at):
                        return name, position
        return None

    def _given(self, clauses: dict[int, Clause], known: int) -> dict[int, Clause]:
        """The clauses that can still fire, down to the first that is sure to."""
        left = {}
        for position, (region, outcome) in clauses.items():
            if (region := self._grid.given(region, known)).box:
                left[position] = Clause(region, outcome)
                if region == (self._grid.all, ()):
                    break
        return left

    def _tested(self, region: Region) -> int:
        bits = self._grid.all ^ region.box
        for hole in region.holes:
            bits |= self._tested(hole)
        return bits

    def _in_reading_order(self, position: int, axes: list[int]) -> list[tuple[str, int]]:
        """The inputs behind some axes, each with its axis."""
        names, terms = self._space.names, self._space.terms
        pairs = [(name, at) for at in axes for name in (terms[at].inputs if at in terms else [names[at]])]
        order = names_read(self._program, self._program.conditions[position])
        return sorted(pairs, key=lambda pair: order.index(pair[0]))

    def _can_fire(self, clauses: ClauseList, rank: int) -> bool:
        self._grid.ration(RULE_SHARE)
        try:
            return self._grid.search(clauses.decided_by(rank)) is not None
        except Undecided:
            return True

    def _matters(self, clauses: dict[int, Clause], axis: int) -> bool:
        grid = self._grid
        grid.ration(RULE_SHARE)
        try:
            answers = (grid.slab(axis, 1 << cell) for cell in range(self._space.axes[axis].size))
            lists = (ClauseList(grid, self._given(clauses, answer).values()) for answer in answers)
            first = next(lists)
            return any(grid.search(region) is not None for other in lists for region in first.disagreements(other))
        except Undecided:
            return True
