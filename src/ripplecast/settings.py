"""Typed options: one frozen class gives their validation, their help and their saved JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from ripplecast.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, options: Mapping[str, Any]) -> Self:
        """Settings from a user's options, with one readable message where they are wrong."""
        if unknown := sorted(set(options) - set(cls.model_fields)):
            choices = f"Its options are: {', '.join(cls.model_fields)}." if cls.model_fields else "It takes none."
            raise InputError(f"There is no option `{unknown[0]}` here. {choices}")
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            fault = error.errors()[0]
            where = "".join(f"Option `{name}`: " for name in fault["loc"][:1])
            raise InputError(where + fault["msg"].removeprefix("Value error, ")) from None
