import random
import re

import pytest

from tests.support.drafts import sanitised

A, B = '<img src="https://a.example/a">', '<img src="https://a.example/b">'
ROW = "<tr><td>{}</td></tr>".format
MENDS = {
    "<figcaption>a</figcaption>": "<p>a</p>",
    "<figure><figcaption>a</figcaption></figure>": "<p>a</p>",
    f"<figure>{A}<figcaption>a</figcaption><figcaption>b</figcaption></figure>": (
        f"<figure>{A}<figcaption><p>a</p><p>b</p></figcaption></figure>"
    ),
    f"<figure>{A}<figcaption>a</figcaption>{B}<figcaption>b</figcaption></figure>": (
        f"<figure>{A}<figcaption>a</figcaption></figure><figure>{B}<figcaption>b</figcaption></figure>"
    ),
    f"<figure>{A}<figcaption>a</figcaption><p>b</p></figure>": (
        f"<figure>{A}<figcaption>a</figcaption></figure><p>b</p>"
    ),
    f"<table><tfoot>{ROW('a')}</tfoot><tbody>{ROW('b')}</tbody></table>": (
        f"<table><tbody>{ROW('b')}</tbody><tfoot>{ROW('a')}</tfoot></table>"
    ),
    '<table><tr><td colspan="0" rowspan="9">a</table>': '<table><tbody><tr><td rowspan="1">a</td></tr></tbody></table>',
    '<img src="https://a.example/a" width="100%" height="40px">': '<img src="https://a.example/a" height="40">',
    '<p dir="up">a<img src="javascript:b"></p>': "<p>a</p>",
    '<ol start="x" type="disc" reversed="no">a<li>b</li><p>c</p></ol>': (
        '<ol reversed=""><li>a</li><li>b<p>c</p></li></ol>'
    ),
    "<p>a\x9d\ufdd0b</p>": "<p>ab</p>",
    "<ruby>a<rt>b</rt>c</ruby>": "<ruby>a<rt>b</rt>c<rt></rt></ruby>",
    "<ruby>a<rp>(</rp><rt>b</rt></ruby>": "<span>a<span>(</span><span>b</span></span>",
    "<ruby><p>a</p><rt>b</rt></ruby>": "<ruby><span>a</span><rt>b</rt></ruby>",
    '<b><audio src="http://a.example/"><p>a</p></audio></b>': (
        '<b><audio src="http://a.example/" controls=""><span>a</span></audio></b>'
    ),
    "<h2><details>a</details></h2>": "<h2><span>a</span></h2>",
    "<h2><a><details>a</details></a></h2>": "<h2><span><span>a</span></span></h2>",
    "<li>a</li>": "<p>a</p>",
    "<details><summary><b>a<h2>b</h2></b></summary></details>": (
        '<details open=""><summary>a<h2>b</h2></summary></details>'
    ),
    '<ul><li value="3">a</li></ul>': "<ul><li>a</li></ul>",
    '<iframe></b><img src="https://a.example/a" onerror="go()"></iframe>a': "a",
    "<dl><dd>a</dd><dt><h3>b</h3></dt></dl>": "<dl><dt></dt><dd>a</dd><dt><p>b</p></dt><dd></dd></dl>",
    "<details><p>a</p><summary>b</summary></details>": "<p>a</p><p>b</p>",
    "<h2><p>a</p><p>b</p></h2>": "<h2><span>a</span><span><br>b</span></h2>",
    "<b>a<ul><li>b</li></ul></b>": "<p>a</p><ul><li>b</li></ul>",
    '<a href="#x"><h2>a</h2></a>': '<h2><a href="#x">a</a></h2>',
    '<p id="n 1">a</p><p id="n 1"><a href="#n%201">b</a></p>': '<p id="n_1">a</p><p><a href="#n_1">b</a></p>',
    '<a href="http://[::1]/a?b[]=5%|#c#d">a</a>': '<a href="http://[::1]/a?b%5B%5D=5%25%7C#c%23d">a</a>',
}
TAGS = "a b blockquote caption dd details dl dt figcaption figure h2 header li ol p pre rt summary table td th tfoot"


@pytest.mark.parametrize(("broken", "valid"), MENDS.items())
def test_what_html_forbids_is_mended_and_valid_html_is_left_alone(broken, valid):
    assert sanitised(broken) == valid
    assert sanitised(valid) == valid


def jumble(chance, depth=4):
    if not depth or chance.random() < 0.2:
        return chance.choice(["§", "§", A])
    tag = chance.choice(TAGS.split())
    return f"<{tag}>{''.join(jumble(chance, depth - 1) for _ in range(chance.randint(1, 3)))}</{tag}>"


def test_mending_loses_no_text_or_picture():
    chance = random.Random(3)
    for _ in range(1000):
        html = jumble(chance)
        assert sorted(re.findall("§|<img", sanitised(html))) == sorted(re.findall("§|<img", html)), html
