"""What a question and an answer are. The command, its help and the window's tab are all made from these."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, TypeVar, dataclass_transform

from inspector.core.model.errors import InputError
from inspector.core.model.figures import FIGURES
from inspector.core.model.labels import Label
from inspector.core.model.records import Unseen, Wanted
from inspector.core.questions import wording
from inspector.core.table import query
from inspector.core.table.table import Rows, Table

if TYPE_CHECKING:
    from inspector.core.analysis.build import Build

Value = TypeVar("Value")


class Option(NamedTuple):
    """The type of its default is its own: a flag, a text, a tuple of texts, or a whole number, which may be None."""

    default: Any
    help: str
    metavar: str | None = None
    choices: Mapping[str, str] | None = None  # with their titles in the window
    is_view: bool = False  # It chooses what the answer shows, and excludes the other options that do.


def option(
    *,
    default: Value,
    help: str,
    metavar: str | None = None,
    choices: Mapping[str, str] | None = None,
    is_view: bool = False,
) -> Value:
    """Declares a field of a question. To a type checker it is its default, as `dataclasses.field` is."""
    return Option(default, help, metavar, choices, is_view)  # type: ignore[return-value]


class Answer(NamedTuple):
    content: Rows | str
    shown: Sequence[str] = ()  # the columns for people; programs get them all
    conclusion: str = ""
    empty: str = ""  # It takes the conclusion's place when there is no content.
    notes: Sequence[str] = ()
    private: Sequence[str] = ()  # columns that only our own views use
    layout: Literal["columns", "records", "groups", "grid", "findings", "code", "side by side", "matrix", "cuts"] = (
        "columns"
    )
    appendix: tuple[str, Table] | None = None
    status: int = 0  # the command's exit status, if all input could be read
    gaps: Sequence[Unseen] = ()  # what could not be read, or was not

    @property
    def table(self) -> Table:
        assert not isinstance(self.content, str)
        return self.content.whole()

    @property
    def rows(self) -> Rows:
        """Without the private columns."""
        assert not isinstance(self.content, str)
        return self.content.only(name for name in self.content.names if name not in self.private)


class Control(NamedTuple):
    """An option that the window lets the user set."""

    option: str
    title: str
    suggestions: Sequence[str] | Mapping[str, str] = ()  # for a text; a mapping has titles, and allows no others
    bounds: tuple[int, int] = 0, 0  # for a number
    unset: str = ""  # what its lowest value means


class Tab(NamedTuple):
    """How the window offers a question."""

    title: str
    question: Question
    controls: Sequence[Control] = ()
    shown: Sequence[str] = ()  # fewer columns than the answer's, as a panel is narrow
    ascending: str = ""  # the column to sort by at first
    bars: Sequence[str] = ()  # the columns that show their values as bars too
    follows_family: bool = False  # It is about the family of the selection.
    needs: Literal["functions", "figures", "no figures", "binaries", "changes"] = "figures"  # to be worth showing
    is_about_links: bool = False  # and not about device code


@dataclass_transform(kw_only_default=True, field_specifiers=(option,))
class _Options:
    """A value whose fields are declared with `option`. Importing dataclasses would slow every command by a tenth."""

    options: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        cls.options = {**{name: value for name, value in vars(cls).items() if isinstance(value, Option)}, **cls.options}

    def __init__(self, **values: Any) -> None:
        vars(self).update({name: declared.default for name, declared in self.options.items()}, **values)

    @property
    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.options}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.values == other.values

    def __hash__(self) -> int:
        return hash(tuple(self.values.values()))

    def having(self, **values: Any) -> Self:
        return type(self)(**{**self.values, **values})


class Question(_Options):
    """A subclass's docstring is its command's help."""

    filter: str = option(default="", help="keep the rows that match; see below", metavar="TEXT")
    follows_links: ClassVar[bool] = False  # whether it looks for the libraries that its inputs depend on
    compares: ClassVar[bool] = False  # whether its inputs are an old and a new build
    reads_selectively: ClassVar[bool] = False  # whether the images that its filter excludes can be left unread
    formats: ClassVar[tuple[str, ...]] = "table", "csv", "json", "markdown"
    makes_snapshots: ClassVar[bool] = False  # whether its JSON opens again as an input

    @classmethod
    def purpose(cls) -> str:
        text = cls.__doc__ or ""
        return text[:1].lower() + text[1:].removesuffix(".")

    @classmethod
    def tabs(cls) -> list[Tab]:
        return []

    def wanted(self) -> Wanted:
        """What must be read to answer it. This refuses bad options, before the wait for reading."""
        for name, declared in self.options.items():
            if declared.choices and getattr(self, name) not in declared.choices:
                raise InputError(
                    f"`{name}` cannot be {getattr(self, name)!r}; choose from {', '.join(declared.choices)}"
                )
        wanted, terms = self._wanted(), query.parse(self.filter) if self.filter.strip() else []
        needs = {FIGURES[term.field].needs for term in terms if term.field in FIGURES}
        wanted = wanted._replace(sizes=wanted.sizes or "sizes" in needs, loops=wanted.loops or "loops" in needs)
        if self.reads_selectively:
            return wanted._replace(
                labels=tuple(Label(t.field, t.text, t.negated, t.is_exact) for t in terms if t.kind == "label")
            )
        return wanted

    def baseline_path(self) -> str | None:
        """An old build that an option names."""
        return None

    def ask(self, build: Build) -> Answer:
        self.wanted()
        return self._qualified(self._answer(build), build)._replace(gaps=build.gaps)

    def draft(self, build: Build) -> Answer | None:
        """A part of the answer that is quick to give. The window shows it while the whole is worked out."""
        return None

    def _wanted(self) -> Wanted:
        return Wanted()

    def _answer(self, build: Build) -> Answer:
        raise NotImplementedError

    def _qualified(self, answer: Answer, build: Build) -> Answer:
        """An answer holds only for what was seen, and says so."""
        return answer._replace(
            conclusion=answer.conclusion and wording.qualified(answer.conclusion, build.gaps),
            empty=wording.qualified(answer.empty, build.gaps),
            notes=[*answer.notes, *wording.briefly(build.unseen)],
        )
