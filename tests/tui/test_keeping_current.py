import asyncio

from gapreel.timeline import events as e
from gapreel.tui import steps
from tests.support.staged import header, write_journal
from tests.tui.driving import in_a_loop, opened


def add_step(client, label, status="ok"):
    client.rec_action_end(id=client.rec_action_begin(label).id, status=status)


@in_a_loop
async def test_a_live_run_is_followed_through_a_restart_and_a_deletion(fresh, monkeypatch):
    monkeypatch.setattr(steps, "_FIRST_PAGE", 2)
    monkeypatch.setattr(steps, "_PAGE", 2)
    client = fresh.start().client()
    async with opened(fresh, size=(80, 24)) as tui:
        await tui.sees("No recordings yet.")
        recording_id = client.rec_start({"kind": "none"}, label="The live one").recording_id
        await tui.sees("● live")
        await tui.is_on("The live one")
        other = fresh.client("other")
        other.rec_start({"kind": "none"}, label="A later one")
        other.rec_stop()
        await tui.sees("A later one", "2 of 2")
        assert "The live one" in tui.marked

        await tui.press("enter")
        await tui.sees("SO FAR", "It has no steps.")
        for label in ("First", "Second", "Third"):
            add_step(client, label)
        await tui.sees("✓ Third")
        await tui.press("j")
        slow = client.rec_action_begin("Slow").id
        add_step(client, "Quick")
        await tui.sees("… Slow", "✓ Quick", "2 of 5")
        client.rec_action_end(id=slow, status="failed")
        await tui.sees("✗ Slow", "2 of 5")
        await tui.press("f")
        add_step(client, "Newest")
        await tui.sees("following · 6 of 6")
        await tui.press("k")
        add_step(client, "Last")
        await tui.sees("5 of 7", without=["following"])

        client.rec_stop()
        await tui.sees(without=["SO FAR"])
        await asyncio.to_thread(fresh.data, "daemon", "stop")
        await tui.sees("The daemon has stopped", "Quick")
        await asyncio.to_thread(fresh.start)
        await tui.sees("5 of 7", without=["The daemon has stopped"])
        client.rec_delete(recording_id)
        # That it has been deleted, or, from a load that was under way, that there is none.
        await tui.sees(recording_id, "1 of 1", without=["The live one"])


@in_a_loop
async def test_a_redacted_value_leaves_the_screen(user):
    done = user.cli("run", "--label", "Brief", "--prompt", "Greet Ozymandias", "--", "true")
    assert done.returncode == 0, done.err
    recording_id = user.client().rec_list().items[0].recording_id
    try:
        async with opened(user) as tui:
            await tui.sees("Greet Ozymandias")
            await asyncio.to_thread(user.client().rec_redact, recording_id, "Ozymandias")
            await tui.sees("Greet ", without=["Ozymandias"])
    finally:
        user.client().rec_delete(recording_id)


@in_a_loop
async def test_every_row_of_a_library_is_reached_and_an_idle_one_makes_no_call(fresh):
    for n in range(300):
        folder = fresh.home / "recordings" / f"rec_{n:016x}"
        folder.mkdir(parents=True)
        lines = header(folder.name, label=f"Run {n} of many", target="none"), e.Closed(at_ms=1)
        write_journal(folder / "journal.jsonl", *lines)
    async with opened(fresh.start(), size=(150, 100)) as tui:
        await tui.is_on("Run 299 of many")
        for top in (203, 107, 11):
            await tui.press("pagedown")
            await tui.is_on(f"Run {top} of many")
        await tui.press("G")
        await tui.is_on("Run 0 of many")
        await tui.sees("300 of 300", "Run 95 of many", "No check ran.")

        calls, call = [], tui.app.daemon.call
        tui.app.daemon.call = lambda *a, **k: calls.append(a) or call(*a, **k)
        await asyncio.sleep(1.2)
        assert calls == []
