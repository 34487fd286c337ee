"""Fills the HTML templates. Everything is escaped unless it is already Markup."""

import functools
from typing import Any

import jinja2

from rulegen.layout import counted, figure, one_line, percent
from rulegen.report.html.words import label


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rulegen.templates", "html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in (counted, figure, label, one_line, percent)}
    environment.filters["css"] = lambda share: f"{min(max(share, 0), 1):.2%}"
    return environment
