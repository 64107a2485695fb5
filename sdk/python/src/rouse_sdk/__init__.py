"""Background jobs whose results are applied only if they still fit."""

from .client import RouseError
from .handler import Wake
from .job import Applying, Conflict, Final, Job, Running
from .rouse import Rouse

__all__ = ["Applying", "Conflict", "Final", "Job", "Rouse", "RouseError", "Running", "Wake"]
