"""Keys of `[gates]`."""

import math
from typing import Self

from pydantic import model_validator

from wayfar.schema.base import Number, Table


class Gate(Table):
    min: Number | None = None
    """The metric must be at least this."""
    max: Number | None = None
    """The metric must be at most this."""

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        bounds = [bound for bound in (self.min, self.max) if bound is not None]
        if not bounds or any(map(math.isnan, bounds)):
            raise ValueError("expected a number for min or max")
        if bounds != sorted(bounds):
            raise ValueError("expected min to be at most max")
        return self
