"""What a fine-tuning run records after each epoch."""

# Pydantic needs this one before Python 3.12.
from typing_extensions import TypedDict


class Epoch(TypedDict):
    stage: int
    train_loss: float
    train_accuracy: float
    validation_loss: float
    validation_accuracy: float
    seconds: float
