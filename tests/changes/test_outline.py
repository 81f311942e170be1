"""What counts as the same code, in every language."""

import ast
import json
import random
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.changes.languages import REGISTRY
from umpire.changes.source import from_bytes
from umpire.changes.syntax.outline import Outline, Outlines

SAME = [
    ("py", "x = f(a, 'b')", 'x = f(\n    a,  # why\n    "b",\n)'),
    ("py", "def f():\n  return (a + b)", 'def f():\n\t"""Doc."""\n\treturn a \\\n + b'),
    ("py", "def f():\n    return a, b", "def f():\n    return (a, b,)"),
    ("py", "for (a, b) in c: d; e", "for a, b in c:\n    d\n    e"),
    ("py", "from a import (b, c,)", "from a import b, c"),
    ("py", "class A(): pass", "class A:\n    pass"),
    ("py", "x = 'it\\'s', u'a', 0XFF, .50", 'x = "it\'s", "a", 0xff, 0.5'),
    ("py", "x = f'{a+b}!'", 'x = F"{a + b}!"'),
    ("py", "with (a as b, c as d): e", "with a as b, c as d: e"),
    ("py", "def f():\n    a", "import pdb\ndef f():\n    import pdb; pdb.set_trace()\n    self.log.info('x')\n    a"),
    ("py", "match a:\n case (B.C | -1): d", "match a:\n case B.C | -1: d"),
    ("py", "x = 'a' 'b'", "x = 'ab'"),
    ("js", "f(x => 'a', {'b': 1})", 'f((x) => "a", { b: 1, });'),
    ("js", "new A; y = `a`; z = 1.0", "new A()\ny = 'a'\nz = 1"),
    ("js", "function f() { a }", "function f() { console.log(a); debugger; a; }"),
    ("jsx", "x = <a b='c'>hi there</a>", 'x = (\n<a b="c">\n  hi\n  there\n</a>\n)'),
    ("ts", "interface A { a: 1, b: 'x' | 'y' }", 'interface A {\n  a: 1;\n  b:\n    | "x"\n    | "y";\n}'),
    ("tsx", "const f = (x) => <A />", "const f = x => <A/>;"),
    (
        "go",
        "package a\nfunc f() { if (a) { g(b, `c`) } }",
        'package a\nfunc f() {\n\tif a {\n\t\tg(b,\n"c",\n)\n\t}\n}',
    ),
    ("go", 'package a\nimport ("b"; "a")', 'package a\nimport "a"\nimport "b"'),
    ("rs", "fn f() { match a { 1 => { b } _ => { return } } }", "fn f() { match a { 1 => b, _ => return, } }"),
    ("rs", "use a::{c, b};\nfn f() { g(|x| { x }); }", "use a::{b, c};\n/// Doc.\nfn f() { dbg!(1); g(|x| x,); }"),
    (
        "java",
        "class A { int f() { return (a + b); } }",
        "class A {\n/** Doc. */ int f() {\nSystem.out.println(a); return a+b; } }",
    ),
    (
        "c",
        "int f(){return (a+b);}",
        '#include <stdio.h>\nint f() {\n  fprintf(stderr, "x");\n  return a + b; // sum\n}',
    ),
    ("c", "#define A(x) (x+1)\nint a[] = {1,2,};", "#define A(x) \\\n  (x + 1)\nint a[] = {1, 2};"),
    ("cpp", "int A::f(){return 1;}", "int A::f() {\n  std::cerr << 1;\n  return (1);\n}"),
    ("cs", "class A { int F() => (a + b); }", "class A\n{\n    // Sum.\n    int F() => a + b;\n}"),
    ("rb", "def f(a)\n  g('a', [1, 2,])\nend", 'def f a\n  p a\n  g "a", [1, 2]\nend'),
    ("php", "<?php function f(){return ['a',];}", '<?php\nfunction f()\n{\n  var_dump(1);\n  return (["a"]);\n}'),
    ("sh", "f() { if a; then b 'c'; fi; }", 'function f {\n  # Why.\n  if a\n  then\n    b "c"\n  fi\n}'),
    ("json", '{"a":{"b":[1,2]}}', '{\n  "a": {\n    "b": [\n 1, 2]\n  }\n}'),
    ("yaml", "a:\n  b: x\n  c: |\n    t\n", "---\na:\n    # Why.\n    'b': \"x\"\n    c: |\n        t\n"),
    ("toml", "[a]\nb='x'\nc=[1,2]", '[a] # Why.\n"b" = "x"\nc = [\n  1,\n  2,\n]'),
    ("py", "x = '\\u00E9'", "x = '\\u00e9'"),
    ("js", "x = a && (b && c)", "x = a && b && c"),
    ("js", "module.exports = { a, b }", "module.exports = {\n  a, // Why.\n  b,\n};"),
    ("c", "void f() { while (a) ; }", "void f() {\n  while (a)\n    ;\n  ;\n}"),
    ("js", "f(a => a + 1)", "f((a) => { console.log(a); return a + 1; })"),
    ("rs", "fn f() -> u8 { g(x + 1) }", "fn f() -> u8 {\n    dbg!(x);\n    g(dbg!(x + 1))\n}"),
    ("py", "import json\nprint(json.dumps(a))", "import json\nprint(\n    json.dumps(a)\n)"),
    ("kt", "fun f() { g(a) }", "fun f() {\n  // Why.\n  g( a )\n}"),
    ("py", "def f(:\n  a", "def f( :  # broken\n    a"),
]
DIFFERENT = [
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "x = (a,)", "x = (a)"),
    ("py", "(a,) = x", "(a) = x"),
    ("py", "match a:\n case -1: b", "match a:\n case 1: b"),
    ("py", "match a:\n case (1,): b", "match a:\n case 1: b"),
    ("py", "x[a,]", "x[a]"),
    ("py", "x = 1", "x = 1.0"),
    ("py", "x = '1'", "x = 1"),
    ("py", "x = 'a b'", "x = 'a  b'"),
    ("py", "x = r'\\n'", "x = '\\n'"),
    ("py", "x = f'{a}'", "x = '{a}'"),
    ("py", "x = f'{a:>3}'", "x = f'{a:>4}'"),
    ("py", "x = f'{a: >3}'", "x = f'{a:*>3}'"),
    ("py", "x = b'a'", "x = 'a'"),
    ("py", "if a:\n  b\nc", "if a:\n  b\n  c"),
    ("py", "if a:\n  if b:\n    c\n  else:\n    d", "if a:\n  if b:\n    c\nelse:\n    d"),
    ("py", "a = 1\nb = a", "b = a\na = 1"),
    ("py", "log.append(1)", "log.append(2)"),
    ("py", "x = print(1)", "x = print(2)"),
    ("py", "if save():\n  print(1)", ""),
    ("py", "import sys\nsys.exit()", "sys.exit()"),
    ("py", 'def f():\n  """>>> f()\n  1"""', 'def f():\n  """>>> f()\n  2"""'),
    ("py", "print(1) or g()", ""),
    ("py", "import json\nprint(json.dumps(a))\njson.load(b)", "json.load(b)"),
    ("js", "f(a => b)", "f(a => { g(a); return b })"),
    ("js", "f(a => b)", "f(a => { b })"),
    ("js", "x = [a,,]", "x = [a,]"),
    ("js", "for (a;;) b", "for (;;a) b"),
    ("js", "if (a) ; b", "if (a) b"),
    ("js", "x = /a b/", "x = /a  b/"),
    ("js", "x = `${a}`", "x = '${a}'"),
    ("js", "x = (a?.b).c", "x = a?.b.c"),
    ("js", "function f() { return\na }", "function f() { return a }"),
    ("js", "x = a == b", "x = a === b"),
    ("js", "console.log(1), f()", ""),
    ("go", "package a\nvar x = 'a'", 'package a\nvar x = "a"'),
    ("go", "package a\nfunc f() { if err := g(); err != nil { log.Println(err) } }", "package a\nfunc f() {}"),
    ("go", "package a\nvar x = `\\n`", 'package a\nvar x = "\\n"'),
    ("rs", "fn f() { a; }", "fn f() { a }"),
    ("rs", "fn f() { vec![a; 3]; }", "fn f() { vec![a, 3]; }"),
    ("rs", 'fn f() { r#"a"#; }', 'fn f() { r#"b"#; }'),
    ("rs", "#[derive(A)]\nstruct S;", "#[derive(B)]\nstruct S;"),
    ("java", "class A { char c = 'a'; }", 'class A { char c = "a"; }'),
    ("java", 'class A { String c = """\n a"""; }', 'class A { String c = """\n b"""; }'),
    ("c", "#define A(x) x", "#define A (x) x"),
    ("c", '#define A "a b"', '#define A "a  b"'),
    ("c", "int f() { if (a) b(); c(); }", "int f() { if (a) { b(); c(); } }"),
    ("c", "int f() { for (a;;) b(); }", "int f() { for (;;a) b(); }"),
    ("cpp", 'auto x = R"(a)";', 'auto x = R"(b)";'),
    ("cs", 'class A { string s = $"{a}"; }', 'class A { string s = "{a}"; }'),
    ("rb", "x = 'a\\n'", 'x = "a\\n"'),
    ("rb", "x = '#{a}'", 'x = "#{a}"'),
    ("rb", "def f\n  super()\nend", "def f\n  super\nend"),
    ("rb", "x = <<~E\n  a\nE", "x = <<~E\n  b\nE"),
    ("rb", "x = %w[a b]", "x = %w[a c]"),
    ("php", "<?php $x = '$a';", '<?php $x = "$a";'),
    ("sh", "a '$b'", 'a "$b"'),
    ("sh", "a $b", 'a "$b"'),
    ("sh", "a & b", "a; b"),
    ("sh", "echo a", "echo b"),
    ("sh", "cat <<E\na\nE", "cat <<E\nb\nE"),
    ("json", '{"a": [[1], 2]}', '{"a": [1, [2]]}'),
    ("json", '{"a": [[1], [2]]}', '{"a": [[1, 2]]}'),
    ("json", '{"a": {}}', '{"a": []}'),
    ("json", '{"a": [{}]}', '{"a": [[]]}'),
    ("json", '{"a": "1"}', '{"a": 1}'),
    ("yaml", "a: 1", "a: '1'"),
    ("yaml", "a: no", "a: 'no'"),
    ("yaml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
    ("yaml", "a:\n- b: 1\n  c: 2", "a:\n- b: 1\n- c: 2"),
    ("yaml", "a: |\n  x\n   y", "a: |\n  x\n  y"),
    ("yaml", "a: |\n  x", "a: >\n  x"),
    ("toml", "a = 'x\\n'", 'a = "x\\n"'),
    ("toml", "[a]\nb = 1\n[c]", "[a]\n[c]\nb = 1"),
    ("toml", "[a]", "[[a]]"),
    ("makefile", "a:\n\tb", "a:\n    b"),
    ("txt", "a # b", "a # c"),
    ("py", "def f(:\n  a\n  b", "def f(:\n  a\nb"),
]


def differences(suffix, old, new):
    left, right = Outlines().pair(f"a.{suffix}", old, new)
    assert left.as_tokens == (suffix in ("kt", "makefile", "txt") or "f(:" in old), "the sample should parse"
    return left.differences(right)


@pytest.mark.parametrize(("suffix", "old", "new"), SAME)
def test_the_same(suffix, old, new):
    assert differences(suffix, old, new) == []


@pytest.mark.parametrize(("suffix", "old", "new"), DIFFERENT)
def test_different(suffix, old, new):
    assert differences(suffix, old, new)


def test_every_grammar_has_a_sample():
    tried = {suffix for suffix, _, _ in SAME}
    assert [entry for entry, suffixes in REGISTRY.items() if not tried & set(suffixes.split())] == []


@pytest.mark.parametrize(
    ("suffix", "text", "places"),
    [
        ("py", "import a\nX = 1\nclass A:\n  @b\n  def f(s): pass\ng()", "(imports)|X|A|A > f|(top level)"),
        ("ts", "export const f = () => 1\ndescribe('a', () => { it('b', f) })", "f|suite a|suite a > test b"),
        ("go", "package a\ntype T int\nfunc (t *T) F() {}", "(top level)|T|T.F"),
        ("rs", "impl<T> X for Y<T> { fn f() {} }", "X for Y|X for Y > f"),
        ("java", "class A { int x, y; void f() {} }", "A|A > x, y|A > f"),
        ("h", "#ifndef H\n#define H\nint *f(int a);\n#endif", "H|f"),
        ("cs", "namespace B; class A { void F() {} }", "(top level)|A|A > F"),
        ("rb", "module M\n  def f; end\nend", "M|M > f"),
        ("php", "<?php class A { function f() {} }", "(top level)|A|A > f"),
        ("yaml", "a:\n  b: 1", "a|a > b"),
    ],
)
def test_definitions_are_found(suffix, text, places):
    assert list(Outline(f"a.{suffix}", text).definitions) == places.split("|")


def test_only_the_code_of_a_notebook_counts():
    def notebook(code, output):
        cells = [
            {"cell_type": "markdown", "source": [output]},
            {"cell_type": "code", "source": ["%pip list\n", code], "outputs": [output]},
        ]
        return from_bytes("a.ipynb", json.dumps({"cells": cells}).encode())

    assert differences("ipynb", notebook("x = 1", "a"), notebook("x=(1)", "b")) == []
    assert differences("ipynb", notebook("x = 1", "a"), notebook("x = 2", "a")) == ["x"]


def test_a_file_with_lazy_imports_keeps_its_definitions():
    text = "lazy import copy\nlazy from . import parts\ndef f():\n    return 1\n"
    assert differences("py", text, text.replace("1", "2")) == ["f"]
    assert "(imports)" in differences("py", text, text.replace("lazy import", "import"))


def test_very_deep_code_is_still_compared():
    deep = "x = " + " + ".join(["a"] * 3000)
    assert differences("py", deep, deep + " + b") == ["x"]


@pytest.mark.parametrize("module", ["argparse", "bisect", "dataclasses", "fractions", "shlex", "textwrap"])
def test_python_agrees_with_its_own_parser(module):
    """Formatting a real file in another style changes nothing; changing one name in it does."""
    text = Path(sysconfig.get_path("stdlib"), f"{module}.py").read_text(encoding="utf-8")
    tree = ast.parse(text)
    plain = ast.unparse(tree)
    outlines = Outlines()
    ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=50", "-"]
    old, new = outlines.pair("a.py", text, subprocess.run(ruff, input=text, capture_output=True, text=True).stdout)
    assert old.content != new.content
    assert old.differences(new, prints=True) == []
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    for node in random.Random(module).sample(names, 5):
        node.id += "_"
        old, new = outlines.pair("a.py", plain, ast.unparse(tree))
        assert old.differences(new, prints=True)
        node.id = node.id[:-1]


FRAGMENTS = st.lists(
    st.sampled_from([*"ab1 \n\t(){}[],;:=.'\"#é", "if ", "def ", "class ", "it(", "describe(", "export ", "const "])
)


@given(st.sampled_from([each.split()[0] for each in REGISTRY.values()] + ["txt"]), FRAGMENTS, FRAGMENTS, FRAGMENTS)
def test_any_text_can_be_compared_and_reparsing_agrees(suffix, start, middle, end):
    path, old, new = f"a.{suffix}", "".join([*start, "\n", *end]), "".join([*start, *middle, "\n", *end])
    left, right = Outlines().pair(path, old, new)
    assert set(left.differences(right)) == set(right.differences(left))
    fresh = Outline(path, old, as_tokens=right.as_tokens)
    assert {place: fresh.keys(place) for place in fresh.definitions} == {p: left.keys(p) for p in left.definitions}
