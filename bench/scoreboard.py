"""The table that peers.py prints. A goal's words and its test come from one number, so they cannot disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness import Cost

HEADER = ("work", "creel", "against", "ratio", "must reach", "aim")
MOST_MEBIBYTES, AIMED_MEBIBYTES = 150, 64

Cells = tuple[str, ...]


@dataclass(frozen=True)
class Race:
    """One cost a round for each side. Where `is_growth`, the other side is creel itself on less work."""

    work: str
    ours: Sequence[Cost]
    other: str
    theirs: Sequence[Cost]
    must: float | None = None
    aim: float | None = None
    is_growth: bool = False
    counts_for_memory: bool = True

    @staticmethod
    def tenfold(work: str, tenth: str, turns: Sequence[tuple[Sequence[Cost], Sequence[Cost]]], place: int) -> "Race":
        """Of the command at `place`, where a turn has the costs at the usual size and at ten times it."""
        small, large = ([turn[side][place] for turn in turns] for side in (0, 1))
        return Race(work, large, tenth, small, must=12, is_growth=True, counts_for_memory=False)

    def cells(self) -> Cells:
        ours, theirs = (Cost.median_of(costs).seconds for costs in (self.ours, self.theirs))
        ratio = ours / theirs if self.is_growth else theirs / ours
        return (
            self.work,
            shown(self.ours),
            f"{self.other}: {shown(self.theirs)}",
            f"{ratio:.2f} times {'the time' if self.is_growth else 'as fast'}",
            *(judged(ratio, goal, is_ceiling=self.is_growth) for goal in (self.must, self.aim)),
        )


def peak(costs: Iterable[Cost]) -> float:
    return max(cost.mebibytes for cost in costs)


def shown(costs: Sequence[Cost]) -> str:
    return f"{Cost.median_of(costs).seconds:.2f} s, {peak(costs):.0f} MiB"


def judged(figure: float, goal: float | None, *, is_ceiling: bool, unit: str = "") -> str:
    if goal is None:
        return ""
    is_met = figure <= goal if is_ceiling else figure >= goal
    return f"{'at most ' if is_ceiling else ''}{goal:g}{unit}: {'met' if is_met else '**missed**'}"


def memory(races: Sequence[Race]) -> Cells:
    highest = max(races, key=lambda race: peak(race.ours))
    most = peak(highest.ours)
    goals = (judged(most, goal, is_ceiling=True, unit=" MiB") for goal in (MOST_MEBIBYTES, AIMED_MEBIBYTES))
    return ("peak memory on any row above", f"{most:.0f} MiB", "", "", *goals)


def markdown(races: Sequence[Race]) -> str:
    counted = [race for race in races if race.counts_for_memory]
    rows = [HEADER, ("---",) * len(HEADER), *(race.cells() for race in counted)]
    if counted:
        rows.append(memory(counted))
    rows += [race.cells() for race in races if not race.counts_for_memory]
    return "\n".join("|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in rows)
