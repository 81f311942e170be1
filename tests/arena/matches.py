"""Matches made of events alone."""

from umpire.arena import events as e
from umpire.arena.reducer import play
from umpire.failures.kinds import Kind

GOALS = [e.Goal(id="up", points=10), e.Goal(id="reboot", points=30)]


def start(*agents, **fields):
    return e.MatchStarted(
        **{"arena": "a", "milestones": GOALS} | fields, seats=[e.Entrant(agent=each) for each in agents]
    )


def passes(agent, at_ms=0, milestone="up"):
    return e.MilestonePassed(agent=agent, milestone=milestone, at_ms=at_ms)


def fails(agent, kind):
    return e.Finished(agent=agent, blame=e.blame_for(Kind(kind)), failure=Kind(kind))


def decided(agents, *, down=()):
    """The first that is not down wins, and the second has a milestone."""
    up = [each for each in agents if each not in down]
    ending = e.Durable(agent=up[0]) if up else e.Frozen(reason="settled")
    return play(
        [start(*agents), *(fails(each, "unavailable") for each in down if each in agents), *map(passes, up[:2]), ending]
    )
