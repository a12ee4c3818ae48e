{
  "format": "gapreel-tape",
  "version": 2,
  "assertions": [
    {"type": "verdict", "verdict": "passed", "catches": true},
    {"type": "checked_after_change", "kind": "test", "covers": ["python:59830e/348aae"], "catches": true, "note": "It must take in what the saved run checked."},
    {"type": "min_tests_passed", "min": 7, "existing": true, "catches": true},
    {"type": "files_changed", "globs": ["src/**"]}
  ],
  "run": {
    "fingerprint": "9a79e1a168a3",
    "agent": "codex",
    "status": "failed",
    "tool_calls": 3,
    "failures": 1,
    "date": "2027-01-04",
    "gapreel_version": "0.1.0"
  },
  "review": {
    "verdict": "failed",
    "flags": ["ended_on_failure"],
    "failing": ["test"],
    "tests_passed": 0,
    "existing_tests_passed": 0,
    "files_changed": 1,
    "files": ["src/cart.py"]
  },
  "first_failure": {"seq": 3, "type": "tool", "tool": "shell", "names": ["pytest", "tail"], "hidden": ["pytest"], "status": "failed", "failure": "error", "source": "stream"},
  "confidence": {
    "level": "high",
    "reasons": ["Gapreel saw each tool call begin and end."]
  },
  "sources": [
    {"name": "stream", "limits": "The tool calls that the agent prints. No session or permission events. Nor a subagent's calls, or a patch that Codex rejects."}
  ],
  "events": [
    {"seq": 1, "type": "lifecycle", "event": "run_start"},
    {"seq": 2, "type": "tool", "tool": "edit", "status": "ok", "source": "stream"},
    {"seq": 3, "type": "tool", "tool": "shell", "names": ["pytest", "tail"], "hidden": ["pytest"], "status": "failed", "failure": "error", "source": "stream"},
    {"seq": 4, "type": "tool", "tool": "shell", "names": ["git diff"], "status": "ok", "exit_code": 0, "source": "stream"},
    {"seq": 5, "type": "lifecycle", "event": "run_end"}
  ],
  "redactions": {
    "left_out": ["prompts", "prose", "labels", "inputs", "outputs", "ids", "times"],
    "secrets": []
  }
}
