"""The system's Firefox, driven over WebDriver BiDi. Playwright drives only its own build."""

import base64
import itertools
import json
import socket
import subprocess
from contextlib import contextmanager, suppress

from websockets.sync.client import connect

from tests.support.components import require_program
from tests.support.install import PATIENCE_S, eventually


class Firefox:
    def __init__(self, connection):
        self._connection = connection
        self._ids = itertools.count()
        self.faults = []
        """What the pages' scripts have thrown."""
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]
        self.resize(1280, 800)

    def resize(self, width, height):
        self._ask_tab("browsingContext.setViewport", viewport={"width": width, "height": height})

    def goto(self, url):
        self._ask_tab("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, expression):
        """Its value, which has to be a string, a number, a boolean or nothing."""
        return self._evaluate(expression).get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText") or ""

    def click(self, selector, words=""):
        """With the mouse, on the first such element that holds these words."""
        element = self._find(selector, words)
        move = {"type": "pointerMove", "x": 0, "y": 0}
        move["origin"] = {"type": "element", "element": element}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": [move, *presses]}
        self._ask_tab("input.performActions", actions=[mouse])

    def screenshot(self, selector=None):
        clip = {"clip": {"type": "element", "element": self._find(selector)}} if selector else {}
        return base64.b64decode(self._ask_tab("browsingContext.captureScreenshot", **clip)["data"])

    def _find(self, selector, words=""):
        script = f"""{{
          const found = [...document.querySelectorAll({json.dumps(selector)})].find(
            (each) => each.checkVisibility() && each.textContent.includes({json.dumps(words)}));
          found?.scrollIntoView({{block: "nearest"}});
          found;
        }}"""
        return {"sharedId": eventually(lambda: self._evaluate(script).get("sharedId"))}

    def _evaluate(self, expression):
        target = {"context": self._tab}
        done = self._send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done
        return done["result"]

    def _ask_tab(self, method, **params):
        return self._send(method, context=self._tab, **params)

    def _send(self, method, **params):
        asked = next(self._ids)
        self._connection.send(json.dumps({"id": asked, "method": method, "params": params}))
        while (message := json.loads(self._connection.recv(PATIENCE_S))).get("id") != asked:
            if message["params"].get("type") == "javascript":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(folder):
    """With a profile in `folder`. No page's script may fail."""
    profile = folder / "profile"
    profile.mkdir(parents=True)
    argv = [require_program("firefox-esr"), "--headless", "--no-remote", "--profile", profile]
    with socket.socket() as dead_end:
        # Firefox calls home. Its proxy, which it skips for this machine, is a port that refuses.
        dead_end.bind(("127.0.0.1", 0))
        settings = {"network.proxy.type": 1, "network.proxy.failover_direct": False}
        settings["network.proxy.allow_bypass"] = False
        for scheme in ("http", "ssl"):
            settings[f"network.proxy.{scheme}"] = "127.0.0.1"
            settings[f"network.proxy.{scheme}_port"] = dead_end.getsockname()[1]
        lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items())
        (profile / "user.js").write_text("\n".join(lines))
        with subprocess.Popen(
            [*argv, "--remote-debugging-port", "0"],
            env={"HOME": str(folder), "PATH": "/usr/bin:/bin"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                port = eventually(lambda: _port(profile))
                with connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None) as link:
                    yield (browser := Firefox(link))
                    assert browser.faults == []
            finally:
                process.kill()


def _port(profile):
    with suppress(OSError, ValueError):
        return json.loads((profile / "WebDriverBiDiServer.json").read_text())["ws_port"]
