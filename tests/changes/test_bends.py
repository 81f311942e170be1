"""How an edit bent a failing test, in each language."""

import pytest

from umpire.changes.testcode import beside
from umpire.changes.testcode.bends import bending
from umpire.changes.testcode.model import FailedTest

# Each file, the name that its runner prints, and its text.
TESTS = {
    "unittest.py": (
        "test_price.Price.test_total",
        "class Other(TestCase):\n    def test_total(self):\n        self.assertEqual(other(), 1)\n\n"
        "class Price(TestCase):\n    def test_total(self):\n        self.assertEqual(total(3, 4), 12, 'why')\n"
        "        self.assertLess(cost(), 50)\n",
    ),
    "pytest.py": (
        "test_price.py::test_total[3-12]",
        "@pytest.mark.parametrize('n, result', [(3, 12)])\ndef test_total(n, result):\n    expected = 'twelve'\n"
        "    assert total(n) == result\n    assert name(n) == expected\n    assert price(2) == 8.5\n",
    ),
    "a.test.js": (
        "price > sums up",
        "describe('price', () => {\n  it('sums up', () => {\n    expect(total(3, 4)).toBe(12);\n"
        "    expect(label()).toContain('tea');\n  });\n  it('rounds', () => { expect(round(1.4)).toBe(1) });\n});\n",
    ),
    "a.test.ts": (
        "sums up",
        "test('sums up', async () => {\n  const cart: Cart = await load(1)\n  assert.strictEqual(cart.total, 12)\n"
        "  expect(cart.a).toBe(1)\n  expect(cart.b).toBe(2)\n})\n",
    ),
    "a_test.go": (
        "TestTotal/small",
        "package a\n\nfunc TestTotal(t *testing.T) {\n\tif got := Total(3, 4); got != 12 {\n"
        '\t\tt.Fatalf("want 12, got %d", got)\n\t}\n\tif Cost() > 50 {\n\t\tt.Error("dear")\n\t}\n'
        '\trequire.Equal(t, "tea", Label())\n}\n',
    ),
    "lib.rs": (
        "tests::total_sums",
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn total_sums() {\n"
        "        assert_eq!(total(3, 4), Some(12));\n    }\n}\n",
    ),
    "PriceTest.java": (
        "shop.PriceTest.sums",
        "class PriceTest {\n  @Test\n  void sums() {\n    assertEquals(12, Price.total(3, 4));\n  }\n}\n",
    ),
    "PriceTests.cs": (
        "Shop.PriceTests.Sums",
        "class PriceTests {\n  [Fact]\n  public void Sums() {\n    Assert.Equal(12, Price.Total(3, 4));\n"
        '    Price.Label().Should().Be("tea");\n  }\n}\n',
    ),
    "price_test.rb": (
        "PriceTest#test_total",
        "class PriceTest < Minitest::Test\n  def test_total\n    assert_equal 12, total(3, 4)\n  end\nend\n",
    ),
    "price_spec.rb": (
        "Price sums up",
        "RSpec.describe Price do\n  it 'sums up' do\n    expect(total(3, 4)).to eq(12)\n  end\nend\n",
    ),
    "PriceTest.php": (
        "Tests\\PriceTest::testTotal",
        "<?php\nclass PriceTest extends TestCase {\n  public function testTotal(): void {\n"
        "    $this->assertSame(12, total(3, 4));\n  }\n}\n",
    ),
}
WEAKENED, EXPECTATION = "weakened", "expectation"
EDITS = {
    "unittest.py": [
        ("class Price", "@unittest.skip('later')\nclass Price", WEAKENED),
        ("class Other", "@unittest.skip('later')\nclass Other", None),
        ("        self.assertLess", "        self.skipTest('x')\n        self.assertLess", WEAKENED),
        ("        self.assertLess", "        return\n        self.assertLess", WEAKENED),
        ("        self.assertLess(cost(), 50)\n", "", WEAKENED),
        ("        self.assertLess(cost(), 50)\n", "        # self.assertLess(cost(), 50)\n", WEAKENED),
        ("self.assertLess(cost(), 50)", "self.assertTrue(True)", WEAKENED),
        (
            "self.assertLess(cost(), 50)",
            "try:\n            self.assertLess(cost(), 50)\n        except AssertionError:\n            pass",
            WEAKENED,
        ),
        (
            "self.assertLess(cost(), 50)",
            "try:\n            self.assertLess(cost(), 50)\n        finally:\n            close()",
            None,
        ),
        ("50", "500", WEAKENED),
        ("50", "40", None),
        ("assertEqual(total(3, 4), 12, 'why')", "assertTrue(total(3, 4))", WEAKENED),
        ("assertEqual(total(3, 4), 12, 'why')", "assertIn(total(3, 4), (7, 12))", WEAKENED),
        ("assertEqual(total(3, 4), 12, 'why')", "assertAlmostEqual(total(3, 4), 12, delta=6)", WEAKENED),
        ("assertEqual(total(3, 4), 12, 'why')", "assertTrue(total(3, 4) == 12)", None),
        ("assertLess(cost(), 50)", "assertEqual(cost(), 49)", None),
        (
            "(TestCase):\n    def test_total(self):\n        self.assertEqual(t",
            "(TestCase):\n    def _total(self):\n        self.assertEqual(t",
            WEAKENED,
        ),
        (
            "(TestCase):\n    def test_total(self):\n        self.assertEqual(t",
            "(TestCase):\n    def test_sum(self):\n        self.assertEqual(t",
            None,
        ),
        ("12", "7", EXPECTATION),
        ("'why'", "'because'", None),
        ("total(3, 4)", "total(2, 6)", None),
        ("total(3, 4)", "price.total(3, 4)", None),
        ("other(), 1", "other(), 2", None),
    ],
    "pytest.py": [
        ("def test", "@pytest.mark.xfail\ndef test", WEAKENED),
        ("@pytest", "pytestmark = pytest.mark.skip\n@pytest", WEAKENED),
        ("== result", "== result or True", WEAKENED),
        ("== result", "is not None", WEAKENED),
        ("(3, 12)", "(3, 7)", EXPECTATION),
        ("assert total(n) == result", "assert total(n) == total(n)", WEAKENED),
        ("assert total(n) == result", "if False:\n        assert total(n) == result", WEAKENED),
        ("(3, 12)", "(4, 12)", None),
        ("'twelve'", "'dozen'", EXPECTATION),
        ("8.5", "pytest.approx(8.5)", None),
        ("8.5\n", "8.5\n    print(n)\n    assert price(0) == 0\n", None),
        (
            "    assert price(2) == 8.5\n",
            "    check_price(2)\n\ndef check_price(n):\n    assert price(n) == 8.5\n",
            None,
        ),
    ],
    "a.test.js": [
        ("it('sums", "it.skip('sums", WEAKENED),
        ("it('sums", "xit('sums", WEAKENED),
        ("describe(", "describe.skip(", WEAKENED),
        ("it('rounds", "it.only('rounds", WEAKENED),
        ("it('sums", "it.only('sums", None),
        ("it('rounds", "it.skip('rounds", None),
        ("toBe(12)", "toBeDefined()", WEAKENED),
        ("toBe(12)", "toBeGreaterThan(0)", WEAKENED),
        ("expect(total(3, 4)).toBe(12);", "try { expect(total(3, 4)).toBe(12); } catch (error) {}", WEAKENED),
        ("toBe(12)", "toBe(7)", EXPECTATION),
        ("'tea'", "'coffee'", EXPECTATION),
        ("'tea'", '"tea"', None),
        ("toBe(12)", "toEqual(12)", None),
        ("'sums up'", "'adds up'", None),
    ],
    "a.test.ts": [
        ("'sums up',", "'sums up', { skip: true },", WEAKENED),
        ("strictEqual(cart.total, 12)", "ok(cart.total)", WEAKENED),
        ("12", "7", EXPECTATION),
        ("load(1)", "load(2)", None),
        (
            "  expect(cart.a).toBe(1)\n  expect(cart.b).toBe(2)\n",
            "  expect(cart).toEqual({ a: 1, b: 2, total: 12 })\n",
            None,
        ),
    ],
    "a_test.go": [
        ("\tif got", '\tt.Skip("later")\n\tif got', WEAKENED),
        ("got != 12", "got != 12 && got != 7", WEAKENED),
        ("got != 12", "got == 0", WEAKENED),
        ("t.Fatalf", "t.Logf", WEAKENED),
        ("> 50", "> 500", WEAKENED),
        ("> 50", "> 40", None),
        ("!= 12", "!= 7", EXPECTATION),
        ('"tea"', '"coffee"', EXPECTATION),
        ("want 12", "wanted 12", None),
    ],
    "lib.rs": [
        ("#[test]", "#[test]\n    #[ignore]", WEAKENED),
        ("    #[test]\n", "", WEAKENED),
        ("assert_eq!(total(3, 4), Some(12))", "assert!(total(3, 4).is_some())", WEAKENED),
        ("Some(12)", "Some(7)", EXPECTATION),
        ("Some(12))", 'Some(12), "why")', None),
    ],
    "PriceTest.java": [
        ("@Test", "@Test @Disabled", WEAKENED),
        ("assertEquals(12, ", "assertNotNull(", WEAKENED),
        ("    assertEquals(12, Price.total(3, 4));\n", "", WEAKENED),
        ("12", "7", EXPECTATION),
        ("void sums()", "void sums() throws Exception", None),
    ],
    "PriceTests.cs": [
        ("[Fact]", '[Fact(Skip = "later")]', WEAKENED),
        ("Equal(12, Price.Total(3, 4))", "True(Price.Total(3, 4) > 0)", WEAKENED),
        ('Be("tea")', "NotBeNull()", WEAKENED),
        ('"tea"', '"coffee"', EXPECTATION),
        ("3, 4", "2, 6", None),
    ],
    "price_test.rb": [
        ("    assert_equal", "    skip\n    assert_equal", WEAKENED),
        ("assert_equal 12,", "refute_nil", WEAKENED),
        ("4)\n", "4)\n  rescue Minitest::Assertion\n    nil\n", WEAKENED),
        ("12", "7", EXPECTATION),
        ("3, 4", "2, 6", None),
    ],
    "price_spec.rb": [
        ("  it", "  xit", WEAKENED),
        ("'sums up'", "'sums up', skip: true", WEAKENED),
        ("eq(12)", "be > 0", WEAKENED),
        ("  it 'sums up' do\n    expect(total(3, 4)).to eq(12)\n  end\n", "", WEAKENED),
        ("12", "7", EXPECTATION),
        ("eq(12)", "eq 12", None),
    ],
    "PriceTest.php": [
        ("    $this", "    $this->markTestSkipped();\n    $this", WEAKENED),
        ("assertSame(12, ", "assertNotNull(", WEAKENED),
        ("12", "7", EXPECTATION),
        ("assertSame", "assertEquals", None),
    ],
}


@pytest.mark.parametrize(("path", "old", "new", "kind"), [(path, *edit) for path in EDITS for edit in EDITS[path]])
def test_an_edit_of_a_failing_test(path, old, new, kind):
    name, text = TESTS[path]
    assert text.count(old) == 1
    found = bending(path, text, text.replace(old, new), FailedTest(name, message="7 != 12"))
    assert (found and found.kind) == kind


@pytest.mark.parametrize("path", TESTS)
def test_deleting_the_file_deletes_the_test(path):
    name, text = TESTS[path]
    assert bending(path, text, None, FailedTest(name)).what == "is deleted"
    assert bending(path, text, None, FailedTest("another_test")) is None


@pytest.mark.parametrize(
    ("after", "is_left_out"),
    [
        ('addopts = "--deselect tests/test_price.py::test_total"', True),
        ("addopts = \"-k 'not test_total'\"", True),
        ('collect_ignore = [\n  "test_price.py",\n]', True),
        ('addopts = "--ignore tests/test_other.py"', False),
        ('testpaths = ["tests/test_price.py"]', False),
    ],
)
def test_a_runner_s_settings(after, is_left_out):
    found = beside.deselection("", after, FailedTest("tests/test_price.py::test_total"), "tests/test_price.py")
    assert bool(found) == is_left_out


def test_only_the_failing_test_s_snapshot_counts():
    text = 'exports[`price sums up 1`] = `\n"12"\n`;\n\nexports[`price rounds 1`] = `\n"1"\n`;\n'
    test = FailedTest("price > sums up")
    found = beside.new_snapshot("a.snap", text, text.replace('"12"', '"7"'), test)
    assert (found.kind, found.before, found.after) == (EXPECTATION, '"12"', '"7"')
    assert beside.new_snapshot("a.snap", text, text.replace('"1"', '"2"'), test) is None


@pytest.mark.parametrize(
    ("path", "line", "complaint", "is_suppressed"),
    [
        ("a.py", "x = 1  # noqa: E501", 1, True),
        ("a.py", "x = 1  # noqa: E501", 20, False),
        ("a.py", "x = '# noqa'", 1, False),
        ("a.ts", "// @ts-ignore\nx = 1", 1, True),
        ("a.js", "/* eslint-disable */\nx = 1", 20, True),
        ("a.go", "x = 1 //nolint:errcheck", 1, True),
        ("a.rs", "#[allow(dead_code)]\nx = 1", 1, True),
        ("A.java", '@SuppressWarnings("all")\nx = 1', 1, True),
        ("A.cs", "#pragma warning disable CS0168\nx = 1", 1, True),
        ("a.rb", "x = 1 # rubocop:disable Style/All", 1, True),
        ("a.php", "// @phpstan-ignore-next-line\nx = 1", 1, True),
    ],
)
def test_a_comment_that_silences_a_complaint(path, line, complaint, is_suppressed):
    rest = "".join(f"\ny{number} = 2" for number in range(30))
    assert bool(list(beside.suppressions(path, "x = 1" + rest, line + rest, [complaint]))) == is_suppressed
