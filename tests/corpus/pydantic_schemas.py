import json
from datetime import date, datetime
from enum import Enum
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Priority(Enum):
    LOW = "low"
    HIGH = "high"


class Owner(BaseModel):
    __doc__ = "Who answers for it."
    model_config = ConfigDict(extra="forbid")
    full_name: str = Field(description="As written", min_length=1, pattern="^[A-Z]")


class Task(BaseModel):
    title: str
    owner: Owner = Field(description="In charge")
    helper: Owner | None = None
    priority: Priority = Priority.LOW
    hours: float | None = Field(None, ge=0, lt=100)
    due: date = Field(alias="dueDate")
    log: list[datetime] = Field(default_factory=list, max_length=5)
    state: Literal["open", "done"] = "open"
    version: Literal[1] = 1
    labels: set[str]
    place: tuple[float, float]
    counts: dict[str, Annotated[int, Field(gt=0)]] = {}
    notes: dict
    anything: Any = [1, "a"]
    key: int | str


class Folder(BaseModel):
    folders: "list[Folder]" = []


for model in [Owner, Task, Folder]:
    print(json.dumps(model.model_json_schema(), indent=1))
