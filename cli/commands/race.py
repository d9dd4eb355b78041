"""regsel race"""

from regsel.analysis.race.race import run_race
from regsel.cli.call import Call, Result


def run(call: Call) -> Result:
    race = run_race(call.design, call.plan, call.job)
    return Result(race.sections, race.record)
