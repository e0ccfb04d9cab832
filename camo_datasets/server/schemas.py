"""The bodies of the requests and the answers, from which /openapi.json is made too."""

from collections.abc import Mapping
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import models_json_schema

from camo_datasets.guard.decision import Action, Cause
from camo_datasets.version import VERSION

Result = TypeVar("Result")

_USER = "The sender's id. The server remembers that sender's stopped messages for some minutes."


class TextsRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    input: str | list[str] = Field(description="A text or a list of texts.")


class GuardRequest(TextsRequest):
    previous: list[str] | list[list[str]] | None = Field(
        None, description="The sender's recently stopped messages, or a list of those for each text."
    )
    user: str | int | None = Field(None, description=_USER)


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ModerationRequest(BaseModel):
    """Other fields, such as `model`, are ignored."""

    model_config = ConfigDict(strict=True)

    input: str | list[str] | list[TextPart] = Field(description="A text, a list of texts, or a list of text parts.")
    user: str | int | None = Field(None, description=_USER)
    safety_identifier: str | int | None = Field(None, description=_USER)


class Edit(BaseModel):
    """Offsets count Unicode code points."""

    start: int
    end: int
    replacement: str
    technique: str


class Reason(BaseModel):
    """The part of the original text that caused a hold or a block. Offsets count Unicode code points."""

    cause: Cause
    start: int
    end: int
    term: str | None


class Decision(BaseModel):
    action: Action
    flagged: bool
    score: float
    reading: str
    edits: list[Edit]
    reasons: list[Reason]
    categories: dict[str, float]
    risk: float | None


class Moderation(BaseModel):
    flagged: bool
    action: Action
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["text"]]]


class Rewrite(BaseModel):
    text: str
    edits: list[Edit]


class Suspicion(BaseModel):
    suspicion: float


class Results(BaseModel, Generic[Result]):
    id: str
    model: str
    results: list[Result]


class Message(BaseModel):
    message: str


class Error(BaseModel):
    error: Message


class Operation(NamedTuple):
    """A route that takes a POST."""

    summary: str
    request: type[BaseModel]
    answer: type[BaseModel]


OPERATIONS = {
    "/guard": Operation("Allow, hold or block each text.", GuardRequest, Results[Decision]),
    "/v1/moderations": Operation("The same, in OpenAI's shape.", ModerationRequest, Results[Moderation]),
    "/restore": Operation("Undo the camouflage in each text.", TextsRequest, Results[Rewrite]),
    "/suspicion": Operation("The probability that each text is disguised.", TextsRequest, Results[Suspicion]),
}


def openapi(needs_key: bool) -> Mapping[str, Any]:
    """The routes read their own bodies, so as to bound them, and so FastAPI can't describe them."""
    models: list[type[BaseModel]] = [
        Error,
        *(model for one in OPERATIONS.values() for model in (one.request, one.answer)),
    ]
    references, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )

    def content(model: type[BaseModel]) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": references[model, "validation"]}}}

    paths: dict[str, Any] = {}
    for path, operation in OPERATIONS.items():
        paths[path] = {
            "post": {
                "operationId": path.rpartition("/")[2],
                "summary": operation.summary,
                "requestBody": {"required": True, **content(operation.request)},
                "responses": {
                    "200": {"description": "A result for each text.", **content(operation.answer)},
                    "default": {"description": "Nothing was decided.", **content(Error)},
                },
            }
        }
    paths["/health"] = {"get": {"security": [], "responses": {"200": {"description": "A worker is running."}}}}
    paths["/metrics"] = {"get": {"responses": {"200": {"description": "The metrics, in Prometheus's format."}}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "camo", "version": VERSION},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"key": []}] if needs_key else [],
    }
