"""Validated, immutable records for what users write by hand or store: recipes and model configurations."""

from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from indoor3d_core.errors import InputError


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
