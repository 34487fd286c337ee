"""A tree as a picture: a box for each node, under its parent's, with a bar of its class shares."""

import itertools
import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from html import escape

from rulegen import layout
from rulegen.report.tree.text import answer_text, branch_text, class_text, empty_text
from rulegen.trees.encoding import Floats
from rulegen.trees.tree import Branch, Tree

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555")
_GOLDEN_ANGLE = 137.5  # spreads the hues of further classes
_INK, _RULE, _LEAF_FILL, _TRACK = "#1f2328", "#8c959f", "#f0f3f6", "#d0d7de"
# Pixels. The font is monospaced so that the width of a text is known without measuring it.
_CELL, _LINE, _PADDING, _BAR, _GAP, _DROP, _MARGIN = 7.3, 16, 8, 6, 12, 28, 16
_WRAPPER = textwrap.TextWrapper(32, break_on_hyphens=False)


@dataclass
class _Box:
    branch: Branch
    condition: list[str]
    facts: list[str]
    children: list["_Box"] = field(default_factory=list)
    room: float = 0.0  # the width of its subtree
    left: float = _MARGIN  # of that room
    centre: float = 0.0

    @cached_property
    def width(self) -> float:
        return max(map(layout.width, self.condition + self.facts)) * _CELL + 2 * _PADDING

    @property
    def height(self) -> float:
        return len(self.condition + self.facts) * _LINE + _BAR + 2 * _PADDING

    @property
    def room_below(self) -> float:
        return sum(child.room + _GAP for child in self.children) - _GAP


def tree_svg(tree: Tree, title: str) -> str:
    boxes = _boxes(tree)
    _place(boxes)
    heights = [0.0] * (tree.depth + 1)
    for box in boxes:
        heights[box.branch.depth] = max(heights[box.branch.depth], box.height)
    legend, top, width = _legend(tree, max(boxes[0].room, layout.width(title) * _CELL))
    tops = list(itertools.accumulate((height + _DROP for height in heights), initial=top))
    parts = [_text(_MARGIN, _MARGIN, title, 'font-weight="bold"'), *legend]
    shares = _bar_shares(tree)
    for box in boxes:
        top, elbow = tops[box.branch.depth], tops[box.branch.depth + 1] - _DROP / 2
        for child in box.children:
            path = f"M{box.centre:.1f} {top + box.height}V{elbow}H{child.centre:.1f}v{_DROP / 2}"
            parts.append(f'<path d="{path}" fill="none" stroke="{_RULE}"/>')
        parts += _drawn(box, top, shares[box.branch.node], tree.is_regression)
    width, height = round(width + 2 * _MARGIN), round(tops[-1] - _DROP + _MARGIN)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' role="img" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="12" fill="{_INK}">'
    )
    return "\n".join(
        [opening, f"<title>{escape(title)}</title>", _rectangle(0, 0, width, height, "white"), *parts, "</svg>\n"]
    )


def _boxes(tree: Tree) -> list[_Box]:
    boxes: list[_Box] = []
    for branch in tree.outline:
        rows = layout.counted(branch.weight, "row") if branch.weight else empty_text(branch)
        facts = [f"→ {answer_text(tree, branch.node)}", rows] if branch.n_leaves else [rows]
        texts = [branch_text(branch.conditions[:1]), *(f"and {branch_text([test])}" for test in branch.conditions[1:])]
        boxes.append(_Box(branch, [line for text in texts for line in _WRAPPER.wrap(text)], facts))
        if branch.parent >= 0:
            boxes[branch.parent].children.append(boxes[-1])
    return boxes


def _place(boxes: list[_Box]) -> None:
    """Gives each subtree a strip of its own, and centres each parent over its children as far as its strip allows."""
    for box in reversed(boxes):
        box.room = max(box.width, box.room_below)
    for box in boxes:
        left = box.left + (box.room - box.room_below) / 2
        for child in box.children:
            child.left, left = left, left + child.room + _GAP
    for box in reversed(boxes):
        middle = (box.children[0].centre + box.children[-1].centre) / 2 if box.children else box.left
        box.centre = min(max(middle, box.left + box.width / 2), box.left + box.room - box.width / 2)


def _bar_shares(tree: Tree) -> Floats:
    """Each node's class shares, or how far its mean is from the lowest to the highest."""
    if not tree.is_regression:
        return tree.estimates
    above: Floats = tree.estimates - tree.estimates.min()
    return above / above.max() if above.any() else above + 1


def _drawn(box: _Box, top: float, shares: Floats, has_track: bool) -> list[str]:
    left, fill = box.centre - box.width / 2, "white" if box.children else _LEAF_FILL
    parts = [_rectangle(left, top, box.width, box.height, fill, f'rx="5" stroke="{_RULE}"')]
    top += _PADDING / 2
    for lines, weight in ((box.condition, "bold"), (box.facts, "normal")):
        for line in lines:
            parts.append(_text(box.centre, top, line, f'text-anchor="middle" font-weight="{weight}"'))
            top += _LINE
    left, top, length = left + _PADDING, top + _PADDING / 2, box.width - 2 * _PADDING
    if has_track:
        parts.append(_rectangle(left, top, length, _BAR, _TRACK))
    for at in shares.nonzero()[0].tolist() if box.branch.weight else []:
        parts.append(_rectangle(left, top, shares[at] * length, _BAR, _colour(at)))
        left += shares[at] * length
    return parts


def _legend(tree: Tree, width: float) -> tuple[list[str], float, float]:
    """What the bars mean, in lines of about the given width. Also returns the height and the width that it takes."""
    if tree.is_regression:
        labels = [f"mean, from {layout.figure(tree.answers.min())} to {layout.figure(tree.answers.max())}"]
    else:
        labels = list(map(class_text, tree.target.levels))
    parts, left, top = [], 0.0, _MARGIN + _LINE + _PADDING / 2
    for at, label in enumerate(labels):
        length = _LINE + layout.width(label) * _CELL
        if left and left + length > width:
            left, top = 0.0, top + _LINE
        parts += [_rectangle(_MARGIN + left, top + 3, 10, 10, _colour(at)), _text(_MARGIN + left + _LINE, top, label)]
        left, width = left + length + _GAP, max(width, length)
    return parts, top + _LINE + _GAP, width


def _colour(position: int) -> str:
    return _COLOURS[position] if position < len(_COLOURS) else f"hsl({position * _GOLDEN_ANGLE % 360:.0f},55%,55%)"


def _text(x: float, top: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{top + 12:.1f}" {attributes}>{escape(text, quote=False)}</text>'


def _rectangle(left: float, top: float, width: float, height: float, fill: str, attributes: str = "") -> str:
    return f'<rect x="{left:.1f}" y="{top:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{fill}" {attributes}/>'
