"""Checking, comparing and explaining a model."""

from rulegen.model.base import BaseModel


class Workbench(BaseModel):
    """Checking, comparing and explaining a model."""
