"""Where each verb stands in the help, and the examples that go with it."""

GROUPS = {
    "pr": "Put a review and its reel on a pull request.",
    "rec": "List, read, export and delete recordings, or record by hand.",
    "clip": "Read and write the clipboard, and see its history.",
    "browser": "Drive a browser. Each verb goes on in the session's current tab.",
    "secrets": "Keep secrets that agents can fill in, and never see.",
    "grants": "Choose what each agent may do.",
    "tokens": "Give scripts tokens with scopes of their own.",
    "approvals": "Answer agents' requests.",
    "connect": "Give your agents Gapreel's MCP server.",
    "hooks": "Have an agent's tool calls recorded as steps.",
    "launcher": "Keep a `gapreel` script at a stable path.",
    "skill": "Make skills from recordings, and install Gapreel's own.",
    "share": "Give out expiring links from your own bucket. With no verb, it creates one.",
    "narrate": "Make a reel in which each step is spoken.",
    "otlp": "Print a recording's spans, or send them to a collector.",
    "daemon": "Start, stop or run the daemon, which keeps the recordings.",
    "tape": "Turn a run into a regression tape, and hold runs to it.",
    "issues": "Read the problems that agents and scripts have reported. They stay on this machine.",
    "config": "Read and write settings.",
}

EVERYDAY = "Every day"
MOST_UNSORTED = 7
"""A group with more verbs than this needs headings."""

HEADINGS = {
    "": {
        EVERYDAY: "init run review pr rec tui open play demo",
        "Share the work": "share narrate otlp verify",
        "Test and reuse it": "tape skill transpile replay",
        "Use the browser and the desktop": "browser shot clip secrets",
        "Decide what agents may do": "approvals grants tokens stop-all resume",
        "Set up": "doctor config completion connect hooks launcher",
        "Look after Gapreel": "status daemon issues reindex",
        "For agents and scripts": "mcp hook call",
    },
    "rec": {
        "Find and read": "list show get output frames context evidence",
        "Take out and bring in": "export pack import",
        "Remove": "redact delete",
        "Record by hand": "start begin end mark screenshot stop status attach targets",
    },
    "browser": {
        "Go to a page": "navigate back forward reload",
        "Look": "snapshot screenshot console requests",
        "Act": "click fill select press hover scroll upload dialog evaluate clear-cookies",
        "Wait and check": "expect wait-for-request",
        "Tabs": "tab-new tab-list tab-claim tab-close",
        "The managed browser": "launch stop managed-profile open-managed-profile",
        "Your own browser": "install-host uninstall-host list-hosts pair pairings unpair",
    },
    "skill": {
        "Make skills": "suggest distill diff parametrize link",
        "See how they do": "list outcome bench",
        "Gapreel's own skill": "install uninstall status",
    },
}

EXAMPLES = {
    "": (
        "gapreel demo  # see it work, with no agent or key",
        "gapreel run -- claude  # record an agent",
        "gapreel review  # can the last run be trusted?",
        "gapreel play  # watch its reel",
    ),
    "run": (
        "gapreel run -- claude",
        "gapreel run --verify 'npm test' -- codex exec --json 'Fix the cart'",
        "gapreel run -o reel.mp4 -- pytest",
    ),
    "review": (
        "gapreel review --patch  # the last recording, with its diff",
        "gapreel review 924bd19e --turn last",
        "gapreel review --require passed  # as a gate in a script",
    ),
    "init": ("gapreel init", "gapreel init --undo"),
    "pr": ("gapreel pr comment --dry-run  # print it, and post nothing", "gapreel pr comment"),
    "play": ("gapreel play", "gapreel play 924bd19e --turn last"),
    "rec": (
        "gapreel rec list -q checkout",
        "gapreel rec show 924bd19e 7  # an id as `rec list` prints it",
        "gapreel rec export last -o reel.mp4",
    ),
    "rec list": ("gapreel rec list --verdict failed", "gapreel rec list -q 'checkout coupon'"),
    "rec show": (
        "gapreel rec show  # the last recording's steps",
        "gapreel rec show last 7",
        "gapreel rec show 924bd19e last --json",
    ),
    "rec export": (
        "gapreel rec export last -o reel.mp4",
        "gapreel rec export last -o reel.gif --max-bytes 10MB",
        "gapreel rec export last --package -o evidence",
    ),
    "rec import": (
        "gapreel rec import --last  # this project's newest session",
        "gapreel rec import --all  # all of its past sessions",
    ),
    "browser": (
        "gapreel browser navigate http://localhost:3000",
        "gapreel browser click 'button:Add to cart'",
        "gapreel browser expect '1 item'",
    ),
    "tape": ("gapreel tape save last --name checkout", "gapreel tape test --against last"),
    "skill": ("gapreel skill suggest", "gapreel skill distill last --name release"),
    "grants": ("gapreel grants add claude-code --scope rec:read",),
    "config": ("gapreel config list", "gapreel config set port 0"),
    "call": ("gapreel call rec_list --describe", """gapreel call rec_list '{"limit": 1}'"""),
    "completion": (
        'eval "$(gapreel completion bash)"  # in ~/.bashrc',
        'eval "$(gapreel completion zsh)"  # in ~/.zshrc, after compinit',
        "gapreel completion fish | source  # in ~/.config/fish/config.fish",
    ),
}
