"""What both kinds of problem share: every field is optional until a computation asks for it."""

from collections.abc import Mapping
from typing import Any, ClassVar, Final, Generic, Self, TypeVar

from pacmdp.errors import InputError, MissingFieldError
from pacmdp.model import arrays
from pacmdp.model.arrays import Names
from pacmdp.model.kernel import Immutable, Kernel
from pacmdp.model.units import RewardRange
from pacmdp.numeric.encoding import to_json

FORMAT: Final = "pacmdp/1"
Value = TypeVar("Value")


class Field(Generic[Value]):
    """An attribute that raises `MissingFieldError` when it was not given. A given value shadows it."""

    def __init__(self, hint: str = "") -> None:
        self.hint = hint and f"; {hint}"

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> Value:
        if instance is None:
            raise AttributeError(self.name)
        raise MissingFieldError(self.name, f"is missing from the problem, and this computation needs it{self.hint}")


class Fields(Immutable):
    """Validated fields under the problem file's keys."""

    kind: ClassVar[str]
    reward_range = Field[RewardRange]()
    state_names: Names
    action_names: Names
    _given: dict[str, Any]
    _shape: tuple[int, int] | None

    @classmethod
    def expected(cls, problem: object) -> Self:
        """`problem`, if it is of this kind."""
        if isinstance(problem, cls):
            return problem
        if isinstance(problem, Fields):
            cause = "`evaluate` and `estimate` take discounted problems, and `explore` episodic ones"
            raise InputError("kind", f'is "{problem.kind}", not "{cls.kind}"; {cause}')
        raise InputError("problem", f"expected a problem, such as pacmdp.load(path), got {type(problem).__name__}")

    @property
    def shape(self) -> tuple[int, int]:
        """(S, A), from whichever field shows them."""
        if self._shape is None:
            raise MissingFieldError("transitions", "is missing, and no other field shows the states and actions")
        return self._shape

    @property
    def states(self) -> int:
        return self.shape[0]

    @property
    def actions(self) -> int:
        return self.shape[1]

    def has(self, key: str) -> bool:
        return key in self._given

    def replace(self, **changes: object) -> Self:
        """A copy with some keys changed. None removes a key."""
        return type(self)(**{**self._given, **changes})

    def to_json(self) -> dict[str, Any]:
        """The problem file, with every number an exact string."""

        def encode(key: str, value: Any) -> Any:
            if key == "counts":
                return arrays.counts_json(value, self.state_names)
            if isinstance(value, tuple) and isinstance(value[0], Kernel):
                return [encode(key, layer) for layer in value]
            return value.to_json(self.state_names) if isinstance(value, Kernel) else to_json(value)

        return {"format": FORMAT, "kind": self.kind} | {key: encode(key, value) for key, value in self._given.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._given == other._given

    def __hash__(self) -> int:
        return hash(frozenset(self._given.items()))

    def __repr__(self) -> str:
        sizes = f"{self.states} states, {self.actions} actions; " if self._shape else ""
        return f"{type(self).__name__}({sizes}{', '.join(self._given)})"

    def _start(self, states: object, actions: object, tables: Mapping[str, object]) -> None:
        """Read the names, and take (S, A) from the first of the `[s][a]...` tables that is given."""
        self.__dict__.update(_given={}, _shape=None, state_names=(), action_names=())
        for key, attribute, raw in (("states", "state_names", states), ("actions", "action_names", actions)):
            if raw is not None:
                self._given[key] = self.__dict__[attribute] = arrays.names(raw, key)
        for place, raw in tables.items():
            if raw is not None:
                shape = (raw.states, raw.actions) if isinstance(raw, Kernel) else arrays.table_shape(raw, place)
                self.__dict__["_shape"] = shape
                for key, size in zip(("states", "actions"), shape, strict=True):
                    if self.has(key) and len(self._given[key]) != size:
                        raise InputError(key, f"has {len(self._given[key])} names, but {place} has {size} {key}")
                return

    def _read(self, key: str, raw: object, read: Any) -> None:
        """Store `read(raw, key)` under `key`, unless the key was not given."""
        if raw is not None:
            self._given[key] = self.__dict__[key] = read(raw, key)

    def _state(self, raw: object, place: str) -> int:
        return arrays.index(raw, place, self.states, "state", self.state_names)
