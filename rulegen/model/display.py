"""A model as a page or a notebook table."""

from rulegen.model.base import BaseModel


class Display(BaseModel):
    """A model as a page or a notebook table."""
