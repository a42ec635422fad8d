"""Bringing images of any kind to the form that a model was trained on."""

from mlpjet.images.contact_sheet import write_contact_sheet
from mlpjet.images.form import ImageForm

__all__ = ["ImageForm", "write_contact_sheet"]
