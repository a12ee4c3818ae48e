import subprocess
from pathlib import Path

import pytest

from gapreel.processes.hook_command import lean_gapreel
from gapreel.setup import launcher
from gapreel_sdk.version import __version__
from tests.setup.scratch import having, put
from tests.support.install import BIN
from tests.support.refusals import refused

DEAD = '#!/bin/sh\nGAPREEL_LAUNCHER=1\nexec /gone/gapreel-core "$@"\n'


def test_the_launcher_runs_this_install_and_is_written_once(user):
    made = launcher.install(user)
    assert made.path == str(user.home / ".local/bin/gapreel")
    assert Path(made.path).read_text().splitlines()[1] == "GAPREEL_LAUNCHER=1"
    said = subprocess.check_output([made.path, "--version"], env=user.environment, text=True)
    assert said == f"gapreel {__version__}\n"
    assert (made.changed, made.notices, launcher.install(user).changed) == (True, [], False)


def test_a_hook_starts_without_site_and_falls_back_once_an_upgrade_has_moved_python(user):
    path = Path(launcher.install(user).path)
    python = lean_gapreel()[0]

    def said(*words):
        environment = {**user.environment, "PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run([path, *words], env=environment, input=b"", capture_output=True)
        assert done.returncode == 0
        return done.stdout + done.stderr

    assert said("hook", "codex") == b""  # Only an isolated Python ignores the variable.
    assert b"--always" in said("hook", "codex", "--help")
    path.write_text(path.read_text().replace(python, "/gone/python"))
    assert b" site\n" in said("hook", "codex")


def test_an_earlier_releases_launcher_is_this_installs_and_is_renewed_in_its_place(user):
    earlier = DEAD.replace("/gone/gapreel-core", str(launcher.target()))
    system = put(user.system_bin / "gapreel", earlier, 0o755)
    assert (launcher.own_place(user), launcher.is_current(system)) == (system, False)
    assert launcher.install(user, Path("tools")).notices == []


def test_the_system_folder_is_taken_if_writable_unless_the_user_has_a_launcher(user):
    user.system_bin.mkdir()
    assert launcher.install(user).path == str(user.system_bin / "gapreel")
    own = put(user.home / ".local/bin/gapreel", DEAD, 0o755)
    assert launcher.command(user) == str(user.system_bin / "gapreel")
    assert str(own) in launcher.install(user, user.system_bin).notices[0]
    assert launcher.install(user).path == launcher.command(user) == str(own)


def test_a_link_to_the_entry_point_is_replaced_and_not_written_through(user):
    entry = put(user.home / "venv/bin/gapreel", (BIN / "gapreel").read_bytes(), 0o755)
    link = user.home / ".local/bin/gapreel"
    link.parent.mkdir(parents=True)
    link.symlink_to(entry)
    assert launcher.install(user).changed
    assert not link.is_symlink()
    assert entry.read_bytes() == (BIN / "gapreel").read_bytes()


def test_a_link_to_a_launcher_is_followed(user):
    real = put(user.home / "dotfiles/gapreel", DEAD, 0o755)
    (user.project / "gapreel").symlink_to(real)
    assert launcher.install(user, user.project).target in real.read_text()


@pytest.mark.parametrize("content", [b"#!/bin/sh\n\nGAPREEL_LAUNCHER=1\n", b"\x7fELF\xff", b""])
def test_another_program_is_never_replaced(user, content):
    other = put(user.home / ".local/bin/gapreel", content, 0o755)
    refused("setup_refused", launcher.install, user)
    assert other.read_bytes() == content
    assert launcher.command(user) == str(BIN / "gapreel")


def test_a_launcher_elsewhere_counts_only_on_path_and_for_this_install(user):
    made = launcher.install(user, Path("tools"))
    assert "plugin" in made.notices[0]
    assert launcher.command(user) == str(BIN / "gapreel")
    user = having(user, PATH=user.project / "tools")
    assert launcher.command(user) == made.path
    put(Path(made.path), DEAD.replace("/gone/gapreel-core", "/bin/sh"))
    assert launcher.command(user) == str(BIN / "gapreel")


def test_without_a_home_nothing_is_guessed(user):
    refused("invalid_request", launcher.install, having(user, HOME=""))
