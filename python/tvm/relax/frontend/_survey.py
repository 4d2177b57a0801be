"""What `tvmc check` reports of a model."""

from dataclasses import dataclass, field


@dataclass
class Survey:
    inputs: dict[str, str] = field(default_factory=dict)
    """The type of each, by name."""
    outputs: dict[str, str] = field(default_factory=dict)
    blockers: list[str] = field(default_factory=list)
    unchecked_nodes: int = 0
    """Those whose operators are supported, but whose inputs' types a blocker hides."""
