"""Lines as people paste them, and the links that they mean."""

A, B = "https://a.example/one", "https://b.example/Lock_(water)?x=1,2"
INC = "https://a.example/wiki/Apple_Inc."

_WHOLE = [
    *(A + end for end in (".", "!", "?", ")", "）", "（二）", "]", "'", "*", "。", "！", "…", ":", ",2", "_(a)")),
    *(A + end for end in (" two", " (planet)", " - final report.pdf", "?q=two words", "?a=1&copy=2")),
    f"https://archive.example/web/2020/{A}",
    "http://[::1]:8000/a",
    "example.com",
    "obsidian.md",
    "bücher.example/a!",
    "हिन्दी.भारत/लेख",
    "localhost:8000/a",
    "192.0.2.1/a",
    "feed://a.example/rss",
]
ALONE = {link: link for link in _WHOLE} | {
    f"{A}?a=1&amp;b=2&#38;c=3": f"{A}?a=1&b=2&c=3",
    f"\ufeff \u200b{INC}\u00a0\t": INC,
    f"- {INC}": INC,
    f"12. {INC}": INC,
    f"- [ ] {A}": A,
    f"<{INC}>": INC,
    f'"{INC}"': INC,
    f"* [A title]({B})": B,
    "ｈｔｔｐｓ：／／ａ．ｅｘａｍｐｌｅ／ｏｎｅ": A,
}

AMONG_TEXT = {
    f"\ufeff{A}\r\n\r\n{B}\r{INC}": [A, B, INC],
    f"Read {A}. Then {B}!": [A, B],
    f"请看（{A}），还有「{A}」！": [A, A],
    f"**{A}**": [A],
    f"{A}, which is good": [A],
    f"{A} | A title": [A],
    f"{A} - A title": [A],
    f"{A}\tA title": [A],
    f"{A}.html is good": [f"{A}.html"],
    "https://a.example is good": ["https://a.example"],
    "https://a.example.": ["https://a.example"],
    "example.com.": ["example.com"],
    "a.example, b.example/c": ["a.example", "b.example/c"],
    f"Node.js is at www.a.example, b.example/c and {A}.": ["www.a.example", "b.example/c", A],
    f'- [Apple]({INC}) and [{A}]({B} "A title") and [C](<{A} two>)': [INC, B, f"{A} two"],
    f"{A} b.example/c": [A, "b.example/c"],
    f'["{INC}", "{B}"]': [INC, B],
    f'"{B}","A title"': [B],
    f"A title,{INC},1700000000,unread": [INC],
    f"URL,Title\r\n{A},A title": [None, A],
    f"<a href='{A}'>One</a>": [A],
    f'<DL><p>\n<DT><A HREF="{INC}?a&amp;b" ICON_URI="{A}.ico">{A}</A>\n</DL><p>': [f"{INC}?a&b"],
}

NO_LINK = [
    "We moved to Node.js last year.",
    "See README.md, e.g. its first part",
    "this and/or that",
    "notes",
    "Node.js",
    "Node.js/Deno or ASP.NET/C# and/or Socket.io, v1.2/3",
    "Write to ann@example.com",
    "e.g.",
    "Worth a look:",
    "-",
    ",",
    "3.14",
]
