"""What an import came to, in short."""

from gapreel.timeline.model import Mark


def steps(timeline):
    return [(action.label, action.status) for action in timeline.actions]


def spans(timeline):
    return [(a.label.removeprefix("Shell: "), a.start_ms, a.end_ms) for a in timeline.actions]


def marks(timeline):
    return [(step.label, step.severity) for step in timeline.steps if isinstance(step, Mark)]


def parents(timeline):
    labels = {action.id: action.label for action in timeline.actions}
    return {a.label: labels[a.parent_id] for a in timeline.actions if a.parent_id}


def holes(timeline):
    return " ".join(hole.reason for hole in timeline.holes)
