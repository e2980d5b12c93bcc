"""What `Grader.grade` gives."""

from dataclasses import dataclass

from edge_agent.comfort.assessments import assessments
from edge_agent.comfort.columns import scores_and_causes
from edge_agent.comfort.plan import Graded, Plan
from edge_agent.core.quantities import GRADES
from edge_agent.core.record import Assessment


@dataclass(slots=True, repr=False, eq=False)
class Result:
    """One graded reading. Only the grade is worked out at once; the rest waits until it is asked for."""

    _plan: Plan
    _graded: Graded
    _ranked: tuple[float, str | None] | None = None

    @property
    def level(self) -> int:
        """1 for excellent to 4 for poor, or 0 when there was nothing to grade."""
        level: int = self._graded.levels.item(-1)
        return level

    @property
    def grade(self) -> str | None:
        return GRADES[level - 1] if (level := self.level) else None

    @property
    def score(self) -> float | None:
        return self._rank()[0] if self.level else None

    @property
    def cause(self) -> str | None:
        return self._rank()[1]

    def to_dict(self) -> Assessment:
        return assessments(self._plan, self._graded)[0]

    def __repr__(self) -> str:
        return f"Result(grade={self.grade!r}, score={self.score}, cause={self.cause!r})"

    def _rank(self) -> tuple[float, str | None]:
        if not self._ranked:
            scores, causes = scores_and_causes(self._plan, self._graded)
            self._ranked = scores.item(-1), self._plan.ranking.causes[causes.item(-1)]
        return self._ranked
