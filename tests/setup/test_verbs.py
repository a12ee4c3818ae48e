"""The installers at the command line, where no client is to be found."""

from tests.setup.scratch import put

NO_CLIENTS = {"GAPREEL_CONNECT_CLAUDE_BIN": "/none", "GAPREEL_CONNECT_CODEX_BIN": "/none"}


def test_the_verbs_answer_without_a_daemon(fresh):
    script = fresh.data("launcher", "install", "--dir", fresh.root / "home/.local/bin")["path"]
    code, nothing = fresh.envelope("hooks", "doctor", "claude-code")
    assert (code, nothing["code"]) == (1, "not_installed")
    installed = fresh.cli("hooks", "install", "codex", "--user", "--always")
    assert f"{script} hook codex --always" in installed.out
    assert "trust" in installed.err
    doctor = fresh.cli("hooks", "doctor", "codex", env=NO_CLIENTS)
    assert (doctor.returncode, doctor.out.count("unknown")) == (1, 12)
    assert fresh.data("hooks", "uninstall", "codex", "--user")["changed"]

    code, absent = fresh.envelope("connect", "install", env=NO_CLIENTS)
    assert (code, absent["code"]) == (1, "not_installed")
    assert (absent["command"], absent["args"]) == (script, ["mcp"])
    assert {client["state"] for client in absent["clients"]} == {"not_installed"}
    assert fresh.cli("connect", "status", "--client", "vim").returncode == 2

    put(fresh.root / "home/.agents/skills/gapreel/SKILL.md", "Mine.")
    code, partly = fresh.envelope("skill", "install")
    assert (code, partly["code"]) == (1, "setup_refused")
    assert [copy["state"] for copy in partly["copies"]] == ["current", "current", "foreign"]
    assert not fresh.home.exists()

    removed = fresh.data("skill", "uninstall")["copies"]
    assert [copy["state"] for copy in removed] == ["missing", "missing", "foreign"]
    assert fresh.cli("launcher", "uninstall").out == f"{script} was removed\n"
    assert [path.name for path in (fresh.root / "home").iterdir()] == [".agents"]
