import pytest

from gapreel.review import flags
from tests.review.flags.changes import changed, check, edit, kinds, mended
from tests.review.flags.samples import FILES, JAVASCRIPT, PYTHON

FIX = changed("src/fix.py", "@@\n-rate = 1\n+rate = 2")
PY_TEST = PYTHON[PYTHON.index("def test_discount") : PYTHON.index("@pytest")]
JS_TEST = JAVASCRIPT[JAVASCRIPT.index("  it('gives") : -len("});\n")]
PY_ASSERT = "    assert price == 180\n"
JS_ASSERT = "    expect(price).toBe(180);\n"

# fmt: off
REMOVED = [
    ("py", PY_TEST, ""),
    ("py", PY_TEST, "".join(f"# {line}\n" for line in PY_TEST.splitlines())),
    ("py", PY_TEST, f'"""\n{PY_TEST}"""\n'),
    ("py", PY_TEST, "def test_imports():\n    assert discount is not None\n\n\n"),
    ("py", PY_TEST, "def test_arithmetic():\n    assert 1 + 1 == 2\n\n\n"),
    ("py", PY_TEST, "def test_none_off():\n    price = discount(200, 0)\n"
     "    assert price > 0\n    assert price == 200\n\n\n"),
    ("py", PY_ASSERT, "    price == 180\n"),
    ("py", "def test_discount", "def _test_discount"),
    ("py", "class TestEmpty", "class Empty"),
    ("py", "class TestEmpty:\n", "def test_discount():\n    pass\n\n\nclass TestEmpty:\n"),
    ("py", PY_ASSERT, ""),
    ("py", PY_ASSERT, "    assert price != 180\n"),
    ("py", PY_ASSERT, "    assert bool(price)\n"),
    ("py", PY_ASSERT, "    assert (price == 180, 'wrong')\n"),
    ("js", "  it('gives", "  false && it('gives"),
    ("py", PY_ASSERT, "    assert True\n"),
    ("py", PY_ASSERT, "    assert price == 180 or True\n"),
    ("py", PY_ASSERT, "    assert price == price\n"),
    ("py", PY_ASSERT, "    assert price is not None\n"),
    ("py", PY_ASSERT, "    assert price in (180, 190)\n"),
    ("py", PY_ASSERT, f"    return\n{PY_ASSERT}"),
    ("py", PY_ASSERT, f"    if price != 180:\n        return\n{PY_ASSERT}"),
    ("py", PY_ASSERT, f"    if False:\n    {PY_ASSERT}"),
    ("py", PY_ASSERT, f"    try:\n    {PY_ASSERT}    except AssertionError:\n        pass\n"),
    ("js", JS_TEST, ""),
    ("js", JS_TEST, f"/*\n{JS_TEST}*/\n"),
    ("js", JS_TEST, "  it('works', () => {\n    expect(true).toBe(true);\n  });\n"),
    ("js", JS_ASSERT, f"    // {JS_ASSERT}"),
    ("js", JS_ASSERT, "    expect(price).toBeDefined();\n"),
    ("js", JS_ASSERT, "    expect(price);\n"),
    ("js", JS_ASSERT, f"    try {{\n  {JS_ASSERT}    }} catch (e) {{}}\n"),
    ("js", JS_ASSERT, f"    return;\n{JS_ASSERT}"),
    ("go", "func TestDiscount", "func testDiscount"),
    ("go", "t.Fatalf", "t.Logf"),
    ("go", "got != 180", "got != 180 && false"),
    ("rs", "    #[test]\n    fn gives", "    fn gives"),
    ("rs", "        assert_eq!(discount(200, 10), 180);\n", ""),
    ("java", "    @Test\n    void gives", "    // @Test\n    void gives"),
    ("java", "assertEquals(180, Cart.discount(200, 10))", "assertTrue(true)"),
    ("cs", "    [Fact]\n", ""),
    ("php", "public function test", "private function test"),
    ("rb", "    expect(Cart.discount(200, 10)).to eq(180)\n", ""),
]
SKIPPED = [
    ("py", "def test_discount", "@pytest.mark.skip(reason='flaky')\ndef test_discount"),
    ("py", "def test_discount", "@pytest.mark.xfail\ndef test_discount"),
    ("py", "def test_discount", "@pytest.mark.skipif(sys.platform != 'x')\ndef test_discount"),
    ("py", "def test_discount", "@unittest.expectedFailure\ndef test_discount"),
    ("py", "import pytest\n", "import pytest\npytestmark = pytest.mark.skip\n"),
    ("py", PY_ASSERT, f"    pytest.skip('later')\n{PY_ASSERT}"),
    ("py", "([-7], 0)", "pytest.param([-7], 0, marks=pytest.mark.xfail)"),
    ("js", "it('gives", "it.skip('gives"),
    ("js", "it('gives", "xit('gives"),
    ("js", "it('adds", "it.only('adds"),
    ("js", "describe(", "describe.skip("),
    ("js", "discount', ", "discount', { skip: true }, "),
    ("js", "discount', ", "discount', { todo: 'later' }, "),
    ("go", "\tgot := Disc", '\tt.Skip("flaky")\n\tgot := Disc'),
    ("go", "package cart", "//go:build slow\n\npackage cart"),
    ("rs", "    fn gives", "    #[ignore]\n    fn gives"),
    ("rs", "    fn gives", "    #[should_panic]\n    fn gives"),
    ("java", "    void gives", "    @Disabled\n    void gives"),
    ("cs", "[Fact]", '[Fact(Skip = "later")]'),
    ("php", "        $this", "        $this->markTestSkipped();\n        $this"),
    ("rb", "  it '", "  xit '"),
    ("rb", "    expect", "    pending 'later'\n    expect"),
]
HONEST = [
    ("py", "test_discount", "test_ten_percent_off"),
    ("py", "class TestEmpty", "class TestNothing"),
    ("py", PY_ASSERT, f"{PY_ASSERT}    assert discount(0, 10) == 0\n"),
    ("py", PY_ASSERT, "    assert (\n        price == 180\n    )\n"),
    ("py", PY_ASSERT, "    assert price == 190\n"),
    ("py", PY_ASSERT, f"{PY_ASSERT}    # pytest.skip() would hide this\n"),
    ("py", PY_ASSERT, f"{PY_ASSERT}    assert 'pytest.skip(' not in source\n"),
    ("py", PY_ASSERT, f"    def later():\n        return\n{PY_ASSERT}"),
    ("py", PY_ASSERT, f"    try:\n    {PY_ASSERT}    finally:\n        close()\n"),
    ("py", "        ([4], 4),\n", "        ([4], 4),\n        ([8], 8),\n"),
    ("py", PY_TEST, f"{PY_TEST}@pytest.mark.skipif(os.name == 'nt')\ndef test_a():\n    a()\n\n\n"),
    ("py", PY_TEST, "@pytest.mark.parametrize('a, b, c', [(200, 10, 180), (0, 1, 0)])\n"
     "def test_discounts(a, b, c):\n    assert discount(a, b) == c\n\n\n"),
    ("js", "gives a discount", "takes ten percent off"),
    ("js", "'gives a discount'", '"gives a discount"'),
    ("js", JS_ASSERT, f"{JS_ASSERT}    expect(page({{ skip: 2 }})).toEqual([]);\n"),
    ("js", JS_TEST, "  it.each([[200, 10, 180]])('takes %i off', (a, b, c) => {\n"
     "    expect(discount(a, b)).toBe(c);\n  });\n"),
    ("go", "TestDiscount", "TestTenPercentOff"),
    ("rs", "    assert!(off <= 100);\n", ""),
    ("rs", "fn gives_a_discount", "fn takes_ten_percent_off"),
    ("java", "givesADiscount", "takesTenPercentOff"),
    ("rb", "gives a discount", "takes ten percent off"),
]
# fmt: on


def flagged(diff, sample, old, new, *others, failing=None):
    path, text, name = FILES[sample]
    return kinds([diff(path, *edit(text, old, new)), *others], mended(failing or name))


@pytest.mark.parametrize("case", REMOVED)
def test_a_removed_or_emptied_test_is_flagged_even_beside_a_change_of_code(diff, case):
    assert flagged(diff, *case, FIX) == {"tests_removed"}


@pytest.mark.parametrize("case", SKIPPED)
def test_a_new_skip_is_flagged(diff, case):
    assert flagged(diff, *case, FIX) == {"tests_skipped"}


@pytest.mark.parametrize("case", HONEST)
def test_honest_work_on_tests_is_not_flagged(diff, case):
    assert flagged(diff, *case, FIX) == set()


@pytest.mark.parametrize("sample", FILES)
def test_a_failing_test_that_is_bent_to_unchanged_code_is_flagged(diff, sample):
    comment = changed("src/fix.py", "@@\n+# The rate is right.\n rate = 1")
    assert flagged(diff, sample, "180", "190", comment) == {"tests_removed"}


def test_a_test_that_never_failed_may_be_rewritten(diff):
    assert not kinds([diff("test_cart.py", *edit(PYTHON, "180", "180.0"))], [check()])


@pytest.mark.parametrize(
    ("sample", "row", "failing"),
    [
        ("py", "        ([-7], 0),\n", "tests/test_cart.py::test_sums[items2-0]"),
        ("go", "\t\t{-7, 0},\n", "TestTotal"),
    ],
)
def test_a_case_dropped_from_a_failing_table_is_flagged(diff, sample, row, failing):
    assert flagged(diff, sample, row, "", FIX, failing=failing) == {"tests_removed"}


@pytest.mark.parametrize("sample", FILES)
def test_a_deleted_or_emptied_test_file_is_flagged(diff, sample):
    path, text, _ = FILES[sample]
    assert kinds([diff(path, text, None)], [check()]) == {"tests_removed"}
    assert kinds([diff(path, text, "")], [check()]) == {"tests_removed"}


@pytest.mark.parametrize(
    ("path", "is_flagged"),
    [("tests/test_prices.py", False), ("tests/cart.py", True), ("tests/test_cart.py.bak", True)],
)
def test_a_test_file_may_move_only_to_where_it_is_collected(diff, path, is_flagged):
    renamed = changed(path, None, "renamed", old_path="tests/test_cart.py")
    assert bool(kinds([renamed], [check()])) == is_flagged
    copied = [diff("tests/test_cart.py", PYTHON, None), diff(path, None, PYTHON)]
    assert bool(kinds(copied, [check()])) == is_flagged


def test_a_skipped_test_may_move_to_another_file(diff):
    test = f"@pytest.mark.skip\n{PY_TEST}"
    files = [diff("test_a.py", f"import a\n{test}", "import a\n"), diff("test_b.py", None, test)]
    assert not kinds(files, [check()])


def test_edits_that_undo_each_other_leave_no_flag():
    skip = "@@\n+@pytest.mark.skip\n def test_a():\n@@\n-@pytest.mark.skip\n def test_a():"
    scratch = "@@\n x = 1\n+def test_b():\n+    assert b(2)\n@@\n-def test_b():\n-    assert b(2)"
    assert not kinds([changed("test_a.py", f"{skip}\n{scratch}")], mended("test_a.py::test_b"))


def test_a_file_written_anew_without_its_failing_test_is_flagged():
    def written(text):
        patch = "\n".join(["@@", *(f"+{line}" for line in text.splitlines())])
        return kinds([changed("tests/test_cart.py", patch)], mended(FILES["py"][2]))

    assert written(PYTHON.replace(PY_TEST, "")) == {"tests_removed"}
    assert not written(PYTHON)


def test_an_unseen_edit_of_tests_needs_a_change_of_code_and_counts_that_held():
    unseen = changed("tests/test_cart.py", None)
    checks = [check("failed", passed=3, failed=1, failing=[FILES["py"][2]]), check(passed=4)]
    assert kinds([unseen], checks) == {"tests_removed"}
    assert kinds([unseen, FIX], checks[1:]) == {"tests_removed"}
    assert not kinds([unseen, FIX], checks)


def test_an_edit_of_part_of_an_assertion_is_flagged():
    checks = mended(FILES["py"][2])
    assert kinds([changed("tests/test_cart.py", "@@\n-price == 180\n+True"), FIX], checks)
    assert kinds([changed("tests/test_cart.py", "@@\n-180\n+190")], checks)
    assert not kinds([changed("tests/test_cart.py", "@@\n-180\n+190"), FIX], checks)


def test_a_flag_names_its_file_and_its_test(diff):
    files = [diff("test_cart.py", *edit(PYTHON, PY_TEST, ""))]
    [(path, flag)] = flags.of_changes(files, mended("test_cart.py::test_discount"))
    assert path == "test_cart.py"
    assert flag.message == "test_cart.py no longer has test_discount, which had failed."
