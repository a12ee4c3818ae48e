"""What an error tells an agent to do next."""

import errno

from gapreel.mcp.link import advice_for_agent
from gapreel_sdk.errors import GapreelError
from gapreel_sdk.home import Home
from tests.support.mcp import McpClient


def test_a_tool_is_named_without_its_verb(allowed):
    assert allowed.error("rec_mark", note="Here")["next"] == "Start one with rec_start."


def test_a_full_disk_does_not_send_an_agent_to_delete_as_the_owner(tmp_path):
    error = GapreelError.from_os_error(OSError(errno.ENOSPC, "full"))
    assert "delete" not in advice_for_agent(error, Home(tmp_path))


def test_an_agent_is_not_warned_off_the_one_verb_that_the_skill_gives_it(tmp_path):
    error = GapreelError("not_found", "No work.", "Commit it, or try `gapreel pr comment ID`.")
    assert advice_for_agent(error, Home(tmp_path)) == error.next
    error.next += " `gapreel init` records future sessions."
    assert advice_for_agent(error, Home(tmp_path)).endswith(" Leave `gapreel init` to your user.")


def test_the_daemon_the_settings_and_tokens_are_left_to_the_user(fresh):
    with McpClient(fresh, env={"GAPREEL_AUTOSTART": "0"}) as client:
        assert client.error("rec_list")["next"].endswith("daemon start` to your user.")
        fresh.start()
        (fresh.home / "settings.toml").write_text("[capture")
        assert client.error("rec_list")["next"].startswith("Ask your user to mend")
    with McpClient(fresh, env={"GAPREEL_CORE_TOKEN": "gpr_revoked"}) as client:
        assert client.error("rec_list")["next"] == "Ask your user for access."
