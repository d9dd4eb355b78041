"""What can be undone: changes to the plan, the pins and the chosen model. Results stay as they are."""

from dataclasses import replace

from regsel.analysis.settings import all_settings
from regsel.analysis.work import Work


class History:
    def __init__(self) -> None:
        self.earlier: list[Work] = []
        self.later: list[Work] = []

    def leave(self, work: Work) -> None:
        """Note the state that a change is about to replace."""
        self.earlier.append(_without_results(work))
        self.later.clear()

    def step(self, work: Work, back: bool) -> Work:
        """The state before `work`, or after it."""
        source, target = (self.earlier, self.later) if back else (self.later, self.earlier)
        target.append(_without_results(work))
        return replace(source.pop(), runs=work.runs, findings=work.findings)


def _without_results(work: Work) -> Work:
    return replace(work, runs=(), findings=())


def difference(one: Work, other: Work) -> str:
    """In a few words, so that an undo says what it undid."""
    settings = zip(all_settings(one.plan), all_settings(other.plan), strict=True)
    parts = [setting.option.label.lower() for (setting, ours), (_, theirs) in settings if ours != theirs]
    parts += ["pins"] * (one.pinned != other.pinned) + ["model"] * (one.chosen is not other.chosen)
    return ", ".join(parts) or "plan"
