"""The values of the enumerated settings. The argument parser imports this, so it stays light."""

from typing import Literal, get_args

Depth = Literal["quick", "normal", "deep"]
Profile = Literal["auto", "structured", "guided"]
RecallMode = Literal["learned", "similar", "mlp", "off"]
SearchProvider = Literal["searxng", "brave", "tavily", "ddgs", "wikipedia"]

CHOICES: dict[str, tuple[str, ...]] = {
    "depth": get_args(Depth),
    "profile": get_args(Profile),
    "recall": get_args(RecallMode),
}
