from gapreel.harnesses.base.harness import Harness

HARNESS = Harness(
    "toy",
    "Toy",
    programs=("toy",),
    tools={"shell": "sh"},
    argument_names={"sh": {"command": "line"}},
    folder=".toy",
)
