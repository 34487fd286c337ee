"""Scores a number's thresholds row by row, which is quicker than a histogram where most of its sums would be zero.

That is so with exact thresholds and many classes. A row changes the term of only one class.
"""

from rulegen.compiled import step
from rulegen.trees.grower.criterion import n_log_n
from rulegen.trees.grower.layout import GINI, MISSING, Chains, Data, Histogram, Known, Scan, Visit, Work, uint32
from rulegen.trees.grower.tally import is_scattered, sort_codes

_END = -1
_ROW_COST = 2  # in sums of a histogram; above 1, which leaves regression out


@step
def chains_pay(data: Data, column: int, visit: Visit) -> bool:
    n_rows = visit.stop - visit.start
    return bool(data.ordered[column] & (min(n_rows, data.n_codes[column]) * visit.width > _ROW_COST * n_rows))


@step
def chain_rows(data: Data, column: int, work: Work, visit: Visit) -> int:
    """As `tally_column`, but links the rows of each code. Only the missing rows are summed."""
    rows, histogram, chains = work.rows, work.histogram, work.histogram.chains
    codes, n_codes = data.by_row[:, column] if is_scattered(data, visit) else data.codes[column], data.n_codes[column]
    start, stop = uint32(visit.start), uint32(visit.stop)
    n_present = sort_codes(codes, n_codes, rows.position, start, stop, work.tally.seen, histogram.codes)
    for code in histogram.codes[:n_present]:
        chains.first[uint32(code)] = _END
    histogram.weights[0] = 0.0
    for slot in range(visit.width):
        histogram.sums[0, slot] = 0.0
    for row in range(uint32(stop - start)):
        code, link = codes[rows.position[start + row]], chains.links[row]
        link.slot, link.weight, link.following = work.tally.slot[row], rows.weight[start + row], chains.first[code]
        chains.first[code] = row
        if code == MISSING:
            histogram.sums[0, link.slot] += link.weight
            histogram.weights[0] += link.weight
    return n_present


@step
def score_chains(histogram: Histogram, scan: Scan, start: int, known: Known, width: int, criterion: int) -> None:
    """As `score_sides`. Each side is summed from its own end, since taking rows away would lose digits."""
    chains, codes = histogram.chains, histogram.codes
    total, weight = _clear(chains, width)
    if start > known.start:  # the missing rows are on the right
        total, weight = _add(chains, codes[0], criterion, total, weight)
    for position in range(known.stop - 1, start - 1, -1):
        scan.purities[uint32(position)] = _purity(total, weight, criterion)
        total, weight = _add(chains, codes[uint32(position)], criterion, total, weight)
    total, weight = _clear(chains, width)
    for position in range(uint32(start), uint32(known.stop)):
        total, weight = _add(chains, codes[position], criterion, total, weight)
        scan.purities[position] += _purity(total, weight, criterion)
        scan.left_weights[position] = weight


@step
def _clear(chains: Chains, width: int) -> tuple[float, float]:
    for slot in range(width):
        chains.sums[slot] = chains.terms[slot] = 0.0
    return 0.0, 0.0


@step
def _add(chains: Chains, code: int, criterion: int, total: float, weight: float) -> tuple[float, float]:
    """A side's total of terms and its weight, once the rows of a code have joined it."""
    row = chains.first[uint32(code)]
    while row != _END:
        link = chains.links[uint32(row)]
        amount = chains.sums[link.slot] = chains.sums[link.slot] + link.weight
        term = amount * amount if criterion == GINI else n_log_n(amount)
        total, weight = total + (term - chains.terms[link.slot]), weight + link.weight
        chains.terms[link.slot], row = term, link.following
    return total, weight


@step
def _purity(total: float, weight: float, criterion: int) -> float:
    if criterion == GINI:
        return total / weight if weight > 0 else 0.0
    return total - n_log_n(weight)
