import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umpire.system.documents import jsonc

BLANKS = st.lists(
    st.sampled_from([" ", "\t", "\n", "\r\n", "\n    ", "// a, ] remark\n", '/* "}" */', "/* a\n// b */"]), max_size=2
).map("".join)
SCALARS = st.sampled_from([None, True, 1, -2.5, "", "http://a/*b*/", "é\n"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner), max_leaves=6
)


def laid_out(draw, value):
    """The value as JSON, with blanks, comments and last commas wherever they may stand."""
    if isinstance(value, dict):
        items = [f'"{key}"{draw(BLANKS)}:{draw(BLANKS)}{laid_out(draw, item)}' for key, item in value.items()]
    elif isinstance(value, list):
        items = [laid_out(draw, item) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",".join(draw(BLANKS) + item + draw(BLANKS) for item in items) + "," * (bool(items) and draw(st.booleans()))
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (body + draw(BLANKS))


def containers(value, path=()):
    if isinstance(value, dict | list):
        yield path, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*path, key))


@st.composite
def documents(draw):
    """A text, its value, and one container in that value with its path."""
    value = {"a": draw(VALUES), "b": draw(VALUES)} if draw(st.booleans()) else [draw(VALUES)]
    value = json.loads(json.dumps(value))
    text = draw(BLANKS) + laid_out(draw, value) + draw(BLANKS)
    return text, value, *draw(st.sampled_from(list(containers(value))))


@settings(max_examples=500)
@given(documents(), VALUES)
def test_remove_undoes_append(document, item):
    text, value, path, container = document
    assert jsonc.loads(text) == value
    key = "new" if isinstance(container, dict) else None
    longer, step = jsonc.append(text, path, item, key), key or len(container)
    container.update(new=item) if key else container.append(item)
    assert jsonc.loads(longer) == value
    assert jsonc.remove(longer, [*path, step]) == text


@settings(max_examples=500)
@given(documents(), st.data())
def test_remove_and_replace_touch_nothing_else(document, data):
    text, value, path, container = document
    if container:
        step = data.draw(st.sampled_from(list(container if isinstance(container, dict) else range(len(container)))))
        container[step] = "other"
        assert jsonc.loads(jsonc.replace(text, [*path, step], "other")) == value
        del container[step]
        assert jsonc.loads(jsonc.remove(text, [*path, step])) == value


def test_an_item_takes_the_layout_of_its_neighbours():
    assert jsonc.append('{\n\t"a": 1 // one\n}', [], [2], "b") == '{\n\t"a": 1, // one\n\t"b": [\n\t\t2\n\t]\n}'
    assert jsonc.append('{"a": [1]}', ["a"], {"b": 2}) == '{"a": [1, {"b": 2}]}'


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', "{a: 1}", "[1 2]", "[,]", "{} {}", "/* {}", "[" * 100_000])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.loads(text)
