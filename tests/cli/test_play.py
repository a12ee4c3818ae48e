from pathlib import Path


def test_it_opens_the_reel_or_says_how_to_see_it(fresh):
    assert "gapreel demo" in fresh.cli("rec", "list").err
    client = fresh.start().client()
    client.rec_start({"kind": "terminal"})
    client.rec_mark("Here")
    client.rec_stop()
    player, played = fresh.cwd / "player", fresh.cwd / "played"
    player.write_text(f'#!/bin/sh\necho "$1" >> "{played}"\n')
    player.chmod(0o755)
    desktop = {"BROWSER": str(player)}

    done = fresh.cli("play")
    reel = Path(done.out.strip())
    assert (done.returncode, reel.suffix, reel.is_file()) == (0, ".mp4", True)
    assert "No player" in done.err

    remote = {"SSH_CONNECTION": "192.0.2.1 50000 192.0.2.2 2222", "USER": "dev"}
    assert f"scp -P 2222 dev@192.0.2.2:{reel} ." in fresh.cli("play", env=desktop | remote).err
    assert not played.exists()

    assert fresh.data("play", env=desktop)["opened"]
    assert played.read_text() == f"{reel.as_uri()}\n"
