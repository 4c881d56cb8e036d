"""What can I cut, and what would it save?"""

from inspector.core.analysis.build import Build
from inspector.core.analysis.savings import cuts
from inspector.core.analysis.savings.plan import Cut, Plan
from inspector.core.analysis.savings.pricing import Pricer
from inspector.core.model.errors import InputError
from inspector.core.model.phrases import byte_size, counted
from inspector.core.model.records import Wanted
from inspector.core.questions.question import Answer, Question, Tab, option
from inspector.core.questions.sizes import is_zipped
from inspector.core.table.table import Row, Table

COLUMNS = "action", "target", "file_bytes", "download_bytes", "how", "loses", "bound", "filter", "cut"
_BRIEF = "file_bytes", "download_bytes", "bound", "action", "target"
_SHOWN = *_BRIEF, "how", "loses"


class Savings(Question):
    """What each possible cut would save; with a filter, what dropping its functions would."""

    pick: tuple[str, ...] = option(
        default=(), help="price these cuts together, each as ACTION:TARGET, ACTION or TARGET; repeatable", metavar="CUT"
    )
    every: bool = option(default=False, help="with a filter, list the other cuts too")

    @classmethod
    def tabs(cls) -> list[Tab]:
        return [Tab("Savings", cls(every=True), shown=_BRIEF, bars=("file_bytes", "download_bytes"), needs="binaries")]

    def _wanted(self) -> Wanted:
        return Wanted(sizes=True, ptx=True)

    def draft(self, build: Build) -> Answer | None:
        pricer = Pricer(build)
        exact = [cut for cut in cuts.of_images(pricer) if cut.bound == "exact"]
        rows = [
            _row(cut, (pricer.dropped_bytes(cut.plan), None))
            for cut in sorted(exact, key=lambda cut: -pricer.dropped_bytes(cut.plan))
        ]
        return Answer(Table.of(COLUMNS, rows), _SHOWN)

    def _answer(self, build: Build) -> Answer:
        if not any(source.is_binary for source in build.sources):
            return Answer(
                Table.of(COLUMNS, []), empty="Savings come from binaries. Open a library, an archive or a wheel."
            )
        rows: list[Row] = []
        if self.filter.strip():
            rows += build.remembered(
                ("savings", self.filter), lambda: _priced(build, [cuts.of_filter(build, self.filter)])
            )
        if self.every or self.pick or not self.filter.strip():
            rows += build.remembered("savings", lambda: _priced(build, None))
        rows.sort(key=lambda row: -row["file_bytes"])
        if picked := self._picked([row["cut"] for row in rows]):
            total = Cut(
                "total",
                " + ".join(cut.key for cut in picked),
                "Make all of these cuts.",
                "",
                Plan.joint(cut.plan for cut in picked),
            )
            rows[:0] = build.remembered(("savings", total.target), lambda: _priced(build, [total]))
        table = Table.of(COLUMNS, [list(row.values()) for row in rows])
        empty = "Nothing that matches the filter takes any room." if self.filter.strip() else "No cut was found."
        return Answer(table, _SHOWN, _conclusion(build, table, picked), empty, private=["cut"], layout="cuts")

    def _picked(self, offered: list[Cut]) -> list[Cut]:
        picked = [cut for cut in offered if cut.action == "drop-filter" and self.pick and not self.every]
        for word in self.pick:
            fitting = [cut for cut in offered if word in (cut.key, cut.action, cut.target)]
            if not fitting:
                raise InputError(f"no cut is called {word!r}; `kinspect savings` lists their actions and targets")
            picked += fitting
        return list(dict.fromkeys(picked))


def _priced(build: Build, chosen: list[Cut] | None) -> Table:
    build.function_names()
    pricer = Pricer(build)
    chosen = [cut for cut in (cuts.cuts(build, pricer) if chosen is None else chosen) if any(cut.plan)]
    prices = pricer.prices([cut.plan for cut in chosen])
    rows = [_row(cut, price) for cut, price in zip(chosen, prices, strict=True) if price.file_bytes > 0]
    return Table.of(COLUMNS, rows)


def _row(cut: Cut, price: tuple[int, int | None]) -> tuple[object, ...]:
    return cut.action, cut.target, *price, cut.how, cut.loses, cut.bound, cut.filter or None, cut


def _conclusion(build: Build, table: Table, picked: list[Cut]) -> str:
    if not len(table):
        return ""
    first, sources = table[0], [source for source in build.sources if source.is_binary]
    saved = f"{byte_size(first['file_bytes'])} of files and {byte_size(first['download_bytes'])} of download"
    if all(map(is_zipped, sources)):
        now, less, noun = sum(source.size for source in sources), first["download_bytes"], "download"
    else:
        now, less, noun = sum(source.size for source in sources), first["file_bytes"], "size"
    outcome = f"The {noun} would go from {byte_size(now)} to about {byte_size(max(now - less, 0))}."
    if picked:
        return f"{counted(len(picked), 'cut')} would save about {saved} together. {outcome}"
    text = f"The largest cut, {first['action']} {first['target']}, would save {saved}. {outcome}"
    return text if len(table) == 1 else f"{text} Cuts overlap: pick several to price them together."
