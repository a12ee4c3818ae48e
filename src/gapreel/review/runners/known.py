"""Every runner. The first that accepts a command line is the one that it calls."""

from gapreel.review.runners import dotnet, go, java, javascript, others, python, rust

RUNNERS = tuple(
    runner
    for ecosystem in (python, javascript, go, rust, java, dotnet, others)
    for runner in ecosystem.RUNNERS
)
