"""Validated, immutable records for what users write by hand or store: recipes and model configurations."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from indoor3d_core.errors import InputError

Share = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=2048)]
"""Channels of a layer."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


RecordT = TypeVar("RecordT", bound=Record)


def parse(kind: type[RecordT], values: Any, origin: str) -> RecordT:
    """Build a record, or say which entries of `origin` are wrong."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc'])) or 'the whole'}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{origin} is not valid. {'; '.join(faults)}.") from error


def merged(defaults: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return `defaults` with `changes` applied, also within nested mappings."""
    nested = {
        key: merged(defaults[key], value)
        for key, value in changes.items()
        if isinstance(value, dict) and isinstance(defaults.get(key), dict)
    }
    return defaults | changes | nested
