"""A tree as a picture: a box for each node, under its parent's, with a bar of its class shares."""

import textwrap
from dataclasses import dataclass
from html import escape

from rulegen import layout
from rulegen.language.printer import constant_text
from rulegen.report.tree.text import answer_text, branch_text
from rulegen.trees.tree import Tree

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#555555")
_GOLDEN_ANGLE = 137.5  # spreads the hues of further classes
_INK, _RULE, _LEAF_FILL = "#1f2328", "#8c959f", "#f0f3f6"
# Pixels. The font is monospaced so that the width of a text is known without measuring it.
_CELL, _LINE, _PADDING, _BAR, _GAP, _DROP, _MARGIN = 7.3, 16, 8, 6, 12, 28, 16
_LONGEST_LINE = 32  # letters


@dataclass
class _Box:
    condition: list[str]
    facts: list[str]
    room: float = 0.0  # the width of its subtree
    left: float = _MARGIN  # of that room
    centre: float = 0.0

    @property
    def width(self) -> float:
        return max(map(layout.width, self.condition + self.facts)) * _CELL + 2 * _PADDING

    @property
    def height(self) -> float:
        return len(self.condition + self.facts) * _LINE + _BAR + 2 * _PADDING


def tree_svg(tree: Tree, title: str) -> str:
    boxes = _place(tree)
    depths = tree.nodes.records["depth"].tolist()
    heights = [0.0] * (tree.depth + 1)
    for node, box in boxes.items():
        heights[depths[node]] = max(heights[depths[node]], box.height)
    width = max(boxes[0].room, layout.width(title) * _CELL)
    legend, top, width = _legend(tree, width)
    tops = [top]
    for height in heights:
        tops.append(tops[-1] + height + _DROP)
    parts = [_text(_MARGIN, _MARGIN, title, 'font-weight="bold"'), *legend]
    for node, box in boxes.items():
        top, elbow = tops[depths[node]], tops[depths[node] + 1] - _DROP / 2
        for child in tree.children[node]:
            path = f"M{box.centre:.1f} {top + box.height}V{elbow}H{boxes[child].centre:.1f}v{_DROP / 2}"
            parts.append(f'<path d="{path}" fill="none" stroke="{_RULE}"/>')
        parts += _node(tree, node, box, top)
    width, height = round(width + 2 * _MARGIN), round(tops[-1] - _DROP + _MARGIN)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
        f' role="img" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="12" fill="{_INK}">'
    )
    return "\n".join(
        [opening, f"<title>{escape(title)}</title>", _rectangle(0, 0, width, height, "white"), *parts, "</svg>\n"]
    )


def _place(tree: Tree) -> dict[int, _Box]:
    """Gives each subtree a strip of its own, and centres each parent over its children as far as its strip allows."""
    boxes = {}
    for node, conditions in tree.descend():
        rows = layout.counted(tree.weights[node], "row")
        facts = [rows] if tree.children[node] else [f"→ {answer_text(tree, node)}", rows]
        texts = [branch_text(conditions[:1]), *(f"and {branch_text([second])}" for second in conditions[1:])]
        lines = [line for text in texts for line in textwrap.wrap(text, _LONGEST_LINE, break_on_hyphens=False)]
        boxes[node] = _Box(lines, facts)
    below = {}
    for node, box in reversed(boxes.items()):
        below[node] = sum(boxes[child].room + _GAP for child in tree.children[node]) - _GAP
        box.room = max(box.width, below[node])
    for node, box in boxes.items():
        left = box.left + (box.room - below[node]) / 2
        for child in tree.children[node]:
            boxes[child].left = left
            left += boxes[child].room + _GAP
    for node, box in reversed(boxes.items()):
        children = tree.children[node]
        middle = (boxes[children[0]].centre + boxes[children[-1]].centre) / 2 if children else box.left
        box.centre = min(max(middle, box.left + box.width / 2), box.left + box.room - box.width / 2)
    return boxes


def _node(tree: Tree, node: int, box: _Box, top: float) -> list[str]:
    left, is_leaf = box.centre - box.width / 2, not tree.children[node]
    parts = [
        _rectangle(left, top, box.width, box.height, _LEAF_FILL if is_leaf else "white", f'rx="5" stroke="{_RULE}"')
    ]
    top += _PADDING / 2
    for lines, weight in ((box.condition, "bold"), (box.facts, "normal")):
        for line in lines:
            parts.append(_text(box.centre, top, line, f'text-anchor="middle" font-weight="{weight}"'))
            top += _LINE
    left, top, length = left + _PADDING, top + _PADDING / 2, box.width - 2 * _PADDING
    if tree.is_regression:  # how far the node's mean is from the lowest to the highest
        low, high = tree.answer_range
        shares = [((tree.answers[node] - low) / (high - low) if high > low else 1.0, _COLOURS[0])]
        parts.append(_rectangle(left, top, length, _BAR, "#d0d7de"))
    else:
        shares = [(share, _colour(at)) for at, share in enumerate(tree.estimates[node].tolist()) if share]
    for share, colour in shares if tree.weights[node] else []:
        parts.append(_rectangle(left, top, share * length, _BAR, colour))
        left += share * length
    return parts


def _legend(tree: Tree, width: float) -> tuple[list[str], float, float]:
    """What the bars mean, in lines of about the given width. Also returns the height and the width that it takes."""
    if tree.is_regression:
        low, high = map(layout.figure, tree.answer_range)
        labels = [f"mean, from {low} to {high}"]
    else:
        labels = [layout.one_line(constant_text(level)) for level in tree.target.levels]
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
