"""Writing healed locators back changes them and nothing else."""

import pytest

from gapreel.features.replay.spec.model import Element
from gapreel.features.replay.spec.reader import read_spec
from gapreel.features.replay.spec.update import write_back
from tests.support.refusals import refused

HEAD = "# Café 🙂\nversion:   1\nsteps:\n-   do: fill   # Mine.\n    value: 007\n    element:"
TAIL = "\n\n# Last.\n- {do: press,   key: no}"
PAY = Element(selector="#new", role="button", rect=(1, 2, 30, 4))


def saved(tmp_path, text):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    return read_spec(tmp_path / "a.yaml")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            ' {selector: "#old",  role: "button", rect: [1,2,3,4]} # Pay.',
            " {selector: '#new',  role: \"button\", rect: [1,2,30,4]} # Pay.",
        ),
        (
            " {role: button, nth: 1, rect: [1, 2, 30, 4]}",
            " {selector: '#new', role: button, rect: [1, 2, 30, 4]}",
        ),
        (
            " {selector: a, role: button, rect: [1, 2, 30, 4], nth: 1, tag: a}",
            " {selector: '#new', role: button, rect: [1, 2, 30, 4]}",
        ),
        (
            "\n      # Why.\n      nth: 1\n      tag: a # Kept.\n      role: button"
            "\n      rect:\n      - 1\n      - 2\n      - 3 # Right.\n      - 4",
            "\n      # Why.\n      selector: '#new'\n      # Kept.\n      role: button"
            "\n      rect:\n      - 1\n      - 2\n      - 30 # Right.\n      - 4",
        ),
        (
            "\n      role: button\n      selector: >-\n        form\n        a",
            "\n      rect: [1, 2, 30, 4]\n      role: button\n      selector: '#new'",
        ),
    ],
)
def test_only_the_locators_change(tmp_path, before, after, ending):
    def whole(element):
        return f"\ufeff{HEAD}{element}{TAIL}".replace("\n", ending)

    file = saved(tmp_path, whole(before))
    write_back(file, {0: PAY})
    assert file.path.read_bytes().decode() == whole(after)


def test_an_alias_is_written_out_only_where_its_step_differs(tmp_path):
    text = "version: 1\nsteps:\n- {do: click, element: &pay {selector: a}}\n"
    file = saved(tmp_path, text + "- {do: click, element: *pay}\n" * 2)
    write_back(file, dict.fromkeys([0, 1], Element(selector="b")))
    assert file.path.read_text().splitlines()[2:] == [
        "- {do: click, element: &pay {selector: b}}",
        "- {do: click, element: *pay}",
        "- {do: click, element: {selector: a}}",
    ]


def test_a_change_that_would_reach_another_step_is_refused(tmp_path):
    file = saved(tmp_path, "version: 1\nsteps:\n- &a {do: click, element: {selector: a}}\n- *a\n")
    assert "aliases" in refused("invalid_request", write_back, file, {0: PAY}).next
    assert file.path.read_bytes() == file.content


def test_a_file_that_was_edited_meanwhile_is_left_alone(tmp_path):
    file = saved(tmp_path, HEAD + " {selector: a}")
    edited = saved(tmp_path, HEAD + " {selector: b}")
    assert "changed" in refused("invalid_request", write_back, file, {0: PAY}).message
    assert file.path.read_bytes() == edited.content


def test_a_link_and_a_mode_are_kept_and_no_draft_is_left(tmp_path):
    real = saved(tmp_path, HEAD + " {selector: a}").path
    real.chmod(0o640)
    (link := tmp_path / "link.yaml").symlink_to(real)
    write_back(read_spec(link), {0: PAY})
    assert read_spec(real).spec.steps[0].element == PAY
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)
    assert sorted(tmp_path.iterdir()) == [real, link]
