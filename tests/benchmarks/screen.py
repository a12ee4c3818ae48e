"""A 1080p screen, scrolled or typed on, filmed by Gapreel and by ffmpeg's x11grab."""

import random
import re
import subprocess
import time
from contextlib import contextmanager
from datetime import datetime
from itertools import cycle, islice

from gapreel.media.video import Video
from tests.benchmarks.measure import Figure, cpu_of_command, cpu_s, peak_mb, share
from tests.support import ffmpeg
from tests.support.chromium import chromium
from tests.support.components import require_program
from tests.support.install import Install
from tests.support.xserver import x_server

SECONDS = 30
WORDS = "order invoice customer shipped pending total amount widget gadget refund parcel".split()  # noqa: SIM905
SCROLL = """seconds => {
    scrollTo(0, 0);
    window.bursts = [];
    for (let at = 4; at < seconds; at += 10) setTimeout(() => {
        const began = performance.now(), from = scrollY, burst = {start: Date.now(), steps: 0};
        bursts.push(burst);
        (function step() {
            const elapsed = Math.min(performance.now() - began, 1000);
            scrollTo(0, from + Math.round(elapsed * 0.6));
            burst.steps++;
            if (elapsed < 1000) requestAnimationFrame(step);
        })();
    }, at * 1000);
}"""
NOTE = """<textarea spellcheck=false style="position:fixed;
    left:600px; top:300px; width:800px; height:350px; font:inherit"></textarea>"""
KEYS_PER_S = 5
"""Sixty words a minute."""


def table_page():
    chance = random.Random(1)

    def row(number):
        cells = (f"{chance.choice(WORDS)} {chance.choice(WORDS)}" for _ in range(10))
        return f"<tr><td>{number}</td>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"

    style = "body{font:13px DejaVu Sans;margin:0} td{padding:4px 8px} table{width:100%}"
    stripes = "tr:nth-child(even){background:#f0f2f5}"
    return f"<style>{style} {stripes}</style><table>{''.join(map(row, range(400)))}</table>"


class Screen:
    """Both sides pay for all that the X server does, the page's own drawing included."""

    def __init__(self, x, page, user, scratch):
        self.x, self.page, self.user = x, page, user
        self.daemon, self.client = user.start().address["pid"], user.client()
        self.peer_file = scratch / "peer.mp4"

    def cpu_s(self):
        return cpu_s(self.x.pid, self.daemon)

    def start(self):
        self.user.data(
            "rec", "start", "--target=screen", "--session", "test", env={"DISPLAY": self.x.display}
        )

    def cpu_of_peer(self, activity):
        x = self.x
        grab = ("-f", "x11grab", "-framerate", 30, "-video_size", "1920x1080", "-i", x.display)
        encode = ("-t", SECONDS, "-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p")
        command = [require_program("ffmpeg"), "-v", "error", *grab, *encode, self.peer_file]
        before = cpu_s(x.pid)
        with activity():
            return cpu_of_command(command, x.env) + cpu_s(x.pid) - before

    def cpu_of_gapreel(self, activity):
        before = self.cpu_s()
        self.start()
        with activity():
            time.sleep(SECONDS)
        self.client.rec_stop()
        return self.cpu_s() - before

    def picture_times(self):
        """Of the last recording, in milliseconds since the epoch."""
        recording = self.client.rec_get()
        origin_ms = datetime.fromisoformat(recording.started_at).timestamp() * 1000
        with Video(self.user.home / "recordings" / recording.recording_id / "video.flv") as video:
            return [round(origin_ms + tag.at_ms) for tag in video.tags(video.key_offset(0))]

    def file_size(self, reel):
        peer_mb = self.peer_file.stat().st_size / 1e6
        return Figure("  padded file", f"{reel.size_bytes / 1e6:.2f} against {peer_mb:.2f} MB")


@contextmanager
def showing(html, scratch):
    window = ("--kiosk", "--window-size=1920,1080", "--window-position=0,0", "--disable-gpu")
    with (
        x_server(1920, 1080, window_manager=True) as x,
        chromium(*window, headless=False, env=x.env) as browser,
        Install(scratch) as user,
    ):
        page = browser.new_page(no_viewport=True)
        page.set_content(html)
        session = page.context.new_cdp_session(page)
        window_id = session.send("Browser.getWindowForTarget")["windowId"]
        bounds = {"windowId": window_id, "bounds": {"windowState": "fullscreen"}}
        session.send("Browser.setWindowBounds", bounds)
        screen = Screen(x, page, user, scratch)
        time.sleep(8)
        yield screen


def words_in(text):
    return sum(word in WORDS for word in re.findall(r"[a-z]+", text))


def run(scratch):
    with showing(table_page(), scratch) as screen:
        page, client = screen.page, screen.client

        @contextmanager
        def scrolling():
            page.evaluate(SCROLL, SECONDS)
            yield

        theirs, ours = screen.cpu_of_peer(scrolling), screen.cpu_of_gapreel(scrolling)
        yield share("Scrolling 1080p screen, against x11grab", ours, theirs, 16)

        bursts, times = page.evaluate("bursts"), screen.picture_times()
        starts = [burst["start"] for burst in bursts]
        # Pictures reach the screen a little after the script that scrolls, hence the 50 ms.
        rates = [sum(at + 50 <= each < at + 1050 for each in times) for at in starts]
        value = f"{rates} fps; the page drew {[burst['steps'] for burst in bursts]}"
        yield Figure(
            "  distinct pictures in each second of motion", value, "at least 25", min(rates) >= 25
        )

        reel = client.rec_export(profile="padded").artifact
        size = f"{reel.width}x{reel.height}"
        yield Figure("  resolution", size, "1920x1080", size == "1920x1080")
        yield screen.file_size(reel)
        mid_scroll = ffmpeg.seek(reel.path, starts[1] - times[0] + 500)
        right = words_in(ffmpeg.read_text(mid_scroll, scratch))
        in_view = 20 * page.evaluate(
            "Math.floor(innerHeight / (document.querySelector('table').offsetHeight / 400))"
        )
        value = f"{right} of about {in_view} words"
        yield Figure(
            "  13 px text read by OCR in mid-scroll", value, "95%", right >= 0.95 * in_view
        )

        screen.start()
        time.sleep(1)
        before = screen.cpu_s()
        time.sleep(SECONDS)
        idle = (screen.cpu_s() - before) / SECONDS
        client.rec_stop()
        yield Figure(
            "Still screen, X server included", f"{idle:.2%} of a core", "under 1%", idle < 0.01
        )
        peak = peak_mb(screen.daemon)
        yield Figure(
            "Daemon's peak memory while filming", f"{peak:.0f} MB", "under 250", peak < 250
        )


def run_typing(scratch):
    with showing(table_page() + NOTE, scratch) as screen:
        page, xdotool = screen.page, require_program("xdotool")
        keys = "".join(islice(cycle(" ".join(WORDS) + " "), (SECONDS - 1) * KEYS_PER_S))
        click = [xdotool, "mousemove", "1300", "600", "click", "1"]
        subprocess.run(click, env=screen.x.env, check=True)
        page.evaluate("addEventListener('input', () => pressed.push(Date.now()))")

        @contextmanager
        def typing():
            page.evaluate("document.querySelector('textarea').value = ''; pressed = []")
            # xdotool waits half of its delay for each key.
            command = [xdotool, "type", "--delay", str(2000 // KEYS_PER_S), keys]
            with subprocess.Popen(command, env=screen.x.env):
                yield
            assert page.input_value("textarea") == keys

        theirs, ours = screen.cpu_of_peer(typing), screen.cpu_of_gapreel(typing)
        yield share("Typing on a 1080p screen, against x11grab", ours, theirs, 20)

        pressed, times = page.evaluate("pressed"), screen.picture_times()
        rate = (len(pressed) - 1) * 1000 / (pressed[-1] - pressed[0])
        shown = sum(any(0 < each - at < 1000 / KEYS_PER_S for each in times) for at in pressed)
        value = f"{shown} of {len(pressed)}, at {rate:.1f} a second"
        yield Figure("  keys with a picture of their own", value, "all", shown == len(pressed))

        reel = screen.client.rec_export(profile="padded").artifact
        yield screen.file_size(reel)
        note = ffmpeg.seek(reel.path, times[-1] - times[0] - 100)[302:400, 602:1400]
        right, typed = words_in(ffmpeg.read_text(note, scratch)), words_in(keys)
        value = f"{right} of {typed} words"
        yield Figure("  13 px typing read by OCR", value, "95%", right >= 0.95 * typed)
