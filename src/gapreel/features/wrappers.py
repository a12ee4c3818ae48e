"""The commands that only run another, which tapes and skills both look through."""

# fmt: off
WRAPPERS = frozenset({
    "sudo", "doas", "env", "time", "timeout", "nice", "nohup", "exec", "command", "xargs",
    "npx", "bunx", "uvx", "npm exec", "pnpm exec", "pnpm dlx", "bundle exec",
    "uv run", "poetry run", "pipenv run", "pdm run", "hatch run",
})
# fmt: on
