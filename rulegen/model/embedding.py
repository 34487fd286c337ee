"""A model as Python or SQL."""

from rulegen.model.base import BaseModel


class Embedding(BaseModel):
    """A model as Python or SQL."""
