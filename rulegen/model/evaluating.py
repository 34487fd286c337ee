"""Measuring a model on labelled rows."""

from rulegen.model.base import BaseModel


class Evaluating(BaseModel):
    """Measuring a model on labelled rows."""
