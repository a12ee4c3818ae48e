"""What a patch may show, and how much of it."""

import base64
import random

import pytest

from gapreel.recording.work_tree import changes, patches
from gapreel.timeline import events as e
from gapreel.timeline.scrub import REDACTED
from gapreel_sdk.settings import DENY_CWD_PREFIXES

VALUE = "kx7Qm2vPz9Lw4Rt8"
BODY = [base64.b64encode(random.Random(n).randbytes(48)).decode() for n in range(20)]


def key(body):
    return "\n".join(["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----", ""])


@pytest.mark.parametrize(
    "after",
    [key([*BODY[:10], BODY[10][::-1], *BODY[11:]]), "\n".join([*BODY[:10], *BODY[11:]]), None],
    ids=["changed", "bared", "removed"],
)
def test_a_key_is_hidden_though_its_header_is_outside_the_hunk(shop, after):
    shop.commit({"setup.md": f"Intro\n{key(BODY)}Outro\n"})
    shop.start()
    shop.write({"setup.md": f"Intro\n{after or ''}\nOutro\n"})
    patch = shop.differences()["setup.md"].patch
    assert f"-{REDACTED}\n" in patch
    assert not any(line in shop.text or line[::-1] in shop.text for line in BODY)


def test_a_value_is_hidden_though_its_name_is_outside_the_hunk(shop):
    fields = "".join(f"  field{number}: dmFsdWU{number}\n" for number in range(9))
    manifest = f"apiVersion: v1\nkind: Secret\ndata:\n{fields}  last: "
    shop.commit({"k8s/app.yaml": f"{manifest}b2xkLW9uZQ==\n"})
    shop.start()
    shop.write({"k8s/app.yaml": f"{manifest}bmV3LW9uZQ==\n"})
    patch = shop.differences()["k8s/app.yaml"].patch
    assert patch.endswith(f"-  last: {REDACTED}\n+  last: {REDACTED}\n")


def test_a_value_that_one_file_names_is_hidden_in_the_others(shop):
    shop.start()
    shop.write({"a.py": f"connect('{VALUE}', '{VALUE[::-1]}')\n", f"{VALUE}.txt": "1\n"})
    shop.write({"z.py": f"password = '{VALUE}'\n", "deep/.env": f"DB={VALUE[::-1]}\n"})
    assert shop.differences()["a.py"].patch.endswith(f"+connect('{REDACTED}', '{REDACTED}')\n")
    assert VALUE not in shop.text
    assert VALUE[::-1] not in shop.text


def test_stores_binaries_and_encrypted_files_are_listed_by_name_only(shop):
    shop.commit({".env": "MODE=diary\n", ".gitattributes": "vault/* filter=git-crypt\n"})
    shop.start()
    shop.sh("mv .env notes.txt")
    shop.write({"id_rsa": "diary 1\n", "logo.png": b"\x89PNG\0diary", "vault/plan.md": "diary 2\n"})
    assert shop.differences() == {
        "notes.txt": e.Difference(status="renamed", old_path=".env", withheld="secrets"),
        "id_rsa": e.Difference(status="added", withheld="secrets"),
        "logo.png": e.Difference(status="added", withheld="binary"),
        "vault/plan.md": e.Difference(status="added", withheld="secrets"),
    }


def test_a_denied_folder_gives_no_content_even_once_it_is_moved(shop):
    DENY_CWD_PREFIXES.write(shop.home, str(shop.root / "private"))
    shop.commit({"private/a.md": "diary\n"})
    shop.start()
    shop.write({"private/b.md": "more diary\n", "privateer.py": "1\n"})
    shop.look(has_diff=False)
    shop.sh("mv private/* .")
    found = {path: each.withheld for path, each in shop.differences().items()}
    assert found == {"a.md": "denied", "b.md": "denied", "privateer.py": None}
    assert "diary" not in shop.text


def test_with_broken_settings_no_file_gives_content(shop):
    shop.home.settings.write_text("[capture")
    shop.start()
    shop.write({"a.py": "diary\n"})
    assert shop.differences()["a.py"].withheld == "denied"


def test_a_long_patch_is_cut_and_its_line_fits_the_journal(shop):
    shop.start()
    shop.tree.begin_turn(0)
    shop.write({"a.py": "1\n"})
    shop.tree.begin_turn(1)
    shop.look()
    shop.write({"a.py": ("\x01" * 500 + "\n") * 2000, "huge.py": "x = 1\n" * 400_000})
    found = shop.differences()
    assert (found["a.py"].withheld, found["a.py"].added) == ("too_large", 2000)
    assert patches.LONGEST_PATCH - 502 < len(found["a.py"].patch) <= patches.LONGEST_PATCH
    assert found["huge.py"] == e.Difference(status="added", withheld="too_large")
    assert 700_000 < max(len(line.model_dump_json()) for line in shop.lines) < 1_000_000


def test_bulk_takes_no_room_from_tests_and_config(shop, monkeypatch):
    monkeypatch.setattr(changes, "MOST_FILES", (5, 5, 5))
    monkeypatch.setattr(changes, "MOST_PATCHED", (100, 100, 100))
    shop.start()
    shop.write({f"{name}/{n}.js": f"call({n})\n" * 4 for name in ("a", "dist") for n in range(8)})
    shop.write({"tests/test_z.py": "assert 1\n", "tox.ini": "[tox]\n"})
    found = shop.differences()
    assert (len(found), shop.lines[-1].left_out) == (12, 6)
    whole = [path for path, each in found.items() if not each.withheld]
    assert sorted(whole) == ["a/0.js", "dist/0.js", "tests/test_z.py", "tox.ini"]
    assert (found["a/4.js"].added, found["a/4.js"].patch) == (4, None)
