"""Make docs/demo.gif, with `python -m tests.readme_picture`. It needs git and Chromium.

The scripted agent of `gapreel demo` mends the cart, and then tries it in Gapreel's own browser.
"""

import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from runpy import run_path
from urllib.parse import parse_qs, urlsplit

from gapreel.cli import demo_script as agent
from tests.support.install import Install

PICTURE = Path(__file__).parents[1] / "docs" / "demo.gif"
PAGE = """<!doctype html><title>Cart</title>
<style>
  body { margin: 0; background: #f4f1ea; color: #1d2430; font: 34px "DejaVu Sans", sans-serif }
  form { width: 640px; margin: 60px auto; padding: 16px 56px; background: #fff; border-radius: 1em }
  p { display: flex; justify-content: space-between; align-items: center; gap: 16px }
  input, button { padding: 12px 20px; border: 2px solid #ccd; border-radius: 10px; font: inherit }
  input { width: 90px; margin-left: 16px }
  button { border: 0; background: #2457d6; color: #fff }
  .total { padding-top: 28px; border-top: 2px solid #e3e5ea; font-size: 48px; font-weight: bold }
</style>
<form><h2>Your cart</h2><p>Green tea <span>$5</span>
<p><label>Coupon $<input name="coupon" value="COUPON"></label><button>Apply</button>
<p class="total">Total: $TOTAL</form>"""


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        [coupon] = parse_qs(urlsplit(self.path).query).get("coupon", [""])
        total = run_path("cart.py")["total"]([5], int(coupon or 0))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE.replace("COUPON", coupon).replace("TOTAL", str(total)).encode())

    def log_message(self, *_):
        pass


def try_the_cart():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for words in (
            ["navigate", f"http://localhost:{server.server_port}/cart"],
            ["fill", "textbox:Coupon", "9"],
            ["click", "button:Apply"],
            ["expect", "Total: $0"],
        ):
            subprocess.run(["gapreel", "browser", *words], check=True, stdout=subprocess.DEVNULL)
            time.sleep(1)
        server.shutdown()


def work():
    agent.report("asked", text="A big coupon makes the cart's total negative. Fix it.")
    agent.mend_the_cart()
    try_the_cart()
    agent.report("said", text="The total now stops at zero. All 3 tests pass.")


def main():
    with tempfile.TemporaryDirectory() as scratch, Install(scratch) as user:
        agent.make_project(user.cwd)
        command = [sys.executable, "-B", "-m", "tests.readme_picture", "work"]
        environment = {"PYTHONPATH": str(PICTURE.parents[1])}
        done = user.cli("run", "--project", "shop", "--", *command, env=environment)
        assert done.returncode == 0, done.err
        made = user.data("rec", "export", "last", "--max-bytes", "1.5MB", "-o", PICTURE)
        user.cli("daemon", "stop")
    print(PICTURE, made["artifact"], *made["notices"])


if __name__ == "__main__":
    work() if sys.argv[1:] == ["work"] else main()
