"""`kill -9` at seeded moments. The long mode makes 100 kills; `-s` prints what each measured."""

import pytest

from tests.e2e.test_clock import CLOCK
from tests.support.components import require_program
from tests.support.install import Install
from tests.support.pages import pages
from tests.support.voice import voices_folder
from tests.support.xserver import running, x_server
from tests.survival.killing import KINDS, Trial

CLOCK_PAGE = """<body style="margin:0"><canvas width=320 height=96></canvas><script>
const pen = document.querySelector("canvas").getContext("2d");
setInterval(() => {
    for (let now = Date.now() % 2 ** 20, bit = 0; bit < 20; bit++) {
        pen.fillStyle = now >> bit & 1 ? "white" : "black";
        pen.fillRect(16 * bit, 0, 16, 96);
    }
}, 50)</script>"""
MIX = (*KINDS, "recording", "stopping")
QUICK = ("recording", "stopping", "demo", "terminal", "terminal")


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("killed")) as user:
        yield user


@pytest.fixture(scope="module")
def trial(user):
    with x_server(320, 96) as x, running(CLOCK, x.env), pages() as site:
        yield Trial(user, x, site.add(CLOCK_PAGE))


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        *((kind, 100 + number) for number, kind in enumerate(QUICK)),
        *(pytest.param(MIX[n % len(MIX)], n, marks=pytest.mark.long) for n in range(100)),
    ],
)
def test_a_kill_loses_no_answer_nor_a_second_and_leaves_nothing_behind(
    user, trial, kind, seed, monkeypatch
):
    monkeypatch.chdir(user.cwd)
    if kind == "voice":
        user.client().setting_set("narrate.voice_dir", str(voices_folder()))
    if kind in ("launching", "tab"):
        require_program("chromium")
    done = trial.play(kind, seed)
    print(vars(done) | {"steps": len(done.steps)})
