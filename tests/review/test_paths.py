import pytest

from gapreel.review.paths import is_prose, is_test

PROSE = r"""README README.md src/cart/README.md CHANGELOG.rst LICENSE LICENSE-MIT LICENSE.txt
notes.txt docs/guide.adoc docs/api/cart.md docs/usage.txt DESIGN.md tests/README.md
/usr/src/app/docs/a.md /app/PLAN.md /home/a/src/cart/PLAN.md C:\work\cart\docs\a.md"""
NOT_PROSE = r"""requirements.txt docs/requirements.txt requirements/dev.txt CMakeLists.txt
docs/conf.py docs/example.js tests/fixtures/README.md tests/expected.txt tests/input.md
src/templates/mail.md src/help.md src/history.py data/history.txt words.txt bin/notes
license.js /home/a/cart/tests/a.md C:\cart\tests\data\a.md"""
TESTS = r"""test_a.py a_test.py tests/support.py conftest.py src/a.test.tsx a.spec.mjs test/a.js
src/__tests__/a.js a_test.go tests/a.rs src/test/java/a/b/c/Base.java CartTest.kt CartIT.java
spec/a_spec.rb Shop.Tests/A.cs tests/CartTest.php e2e/a.ts C:\cart\tests\a.py"""
NOT_TESTS = r"""src/contest.py latest.js src/Contest.java src/lib.rs testing.go src/protest/a.py
/home/tests/work/cart/src/a.py"""


@pytest.mark.parametrize("path", [*PROSE.split(), *NOT_PROSE.split()])
def test_prose_is_told_from_text_that_a_program_reads(path):
    assert is_prose(path) == (path in PROSE.split())


@pytest.mark.parametrize("path", [*TESTS.split(), *NOT_TESTS.split()])
def test_tests_are_known_in_every_ecosystem(path):
    assert is_test(path) == (path in TESTS.split())
