"""The JSON that the API takes and gives."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from leaflens.models.result import Prediction


class Error(BaseModel):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="For people, in the language of `Accept-Language`.")
    detail: str | None = Field(description="For developers, in English.")


class ErrorAnswer(BaseModel):
    error: Error


class Login(BaseModel):
    username: str
    password: str


class NewAccount(Login):
    time_zone: str | None = Field(None, examples=["Asia/Shanghai"])


class NewToken(Login):
    name: str = Field("", description="Helps you to tell your tokens apart.")


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Account(Stored):
    username: str
    time_zone: str | None
    created_at: datetime


class Token(Stored):
    id: int
    name: str
    created_at: datetime
    last_used_at: datetime | None


class IssuedToken(Token):
    token: str = Field(description="Send as `Authorization: Bearer TOKEN`. It is shown only once.")


class ServedModel(Stored):
    name: str
    fingerprint: str
    labels: list[str]
    crops: dict[str, list[str]]


class Photo(Stored):
    position: int
    file_name: str
    width: int
    height: int


class Scan(Stored):
    id: str
    path: str = Field(description="The name of the first uploaded file.")
    status: Literal["ok", "uncertain", "unknown"] = Field(description="The model's answer.")
    reason: str | None
    reason_code: str | None
    predictions: list[Prediction]
    crop: str | None = Field(description="The crop, when the model is sure of that much.")
    created_at: datetime
    model: str
    model_fingerprint: str
    stated_crop: str | None
    plot: str
    note: str
    correction: str | None
    final_status: Literal["ok", "uncertain", "unknown"] = Field(
        description="The status after any correction, which filters and statistics use."
    )
    final_label: str | None
    final_crop: str | None
    photos: list[Photo]


class ScanPage(Stored):
    items: list[Scan]
    next_page: int | None


class ScanChanges(BaseModel):
    """Fields that are left out stay as they are."""

    model_config = ConfigDict(extra="forbid")

    correction: str | None = Field(
        None, description="The true label, `not-listed` for none of them, or null to undo."
    )
    plot: str = ""
    note: str = ""
