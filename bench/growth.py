"""What an extractor spends on a document ten times as long, as deep or as wide as the usual one."""

import ctypes
import importlib
import multiprocessing
import random
import re
import textwrap
import time
from pathlib import Path

from bench.harness import Report
from bench.pages import prose, section, words
from pagetext_retriever.model.admission import sniff
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.task import Task
from tests.support.books import PNG
from tests.support.drafts import URL
from tests.support.mail import file, html, mail, multi, part, saved
from tests.support.office import ods, ods_row, pptx, shape, text_row, xlsx
from tests.support.pages import page, paragraphs, pdf
from tests.support.zips import cell, chapter, docx, epub, item, numbering, para, run


def repeat(make, count):
    chance = random.Random(1)
    return "".join(make(chance) for _ in range(count))


def row(chance):
    return "<tr>" + "".join(f"<td>{words(chance, 3)}</td>" for _ in range(5))


def mail_of_parts(count):
    chance, picture = random.Random(1), file(PNG, "image/png")
    parts = (each for _ in range(count) for each in (part(prose(chance)), html(prose(chance)), picture))
    return mail(multi("mixed", *parts))


def forwarded(times):
    chance, message = random.Random(1), mail()
    for _ in range(times):
        text = part(textwrap.fill(repeat(prose, 10) + prose(chance)))
        message = mail(multi("mixed", text, part(message, "message/rfc822")))
    return message


def newsletter(count):
    return mail(html(repeat(lambda chance: f"<table><tr><td><table><tr><td>{prose(chance)}</table></table>", count)))


def saved_with_pictures(count):
    chance = random.Random(1)
    body = "".join(f'<p>{prose(chance)}</p><img src="/{n}.png">' for n in range(count))
    pictures = (file(PNG, "image/png", f"Content-Location: https://gazette.example/{n}.png\n") for n in range(count))
    return saved(page(body=body), *pictures)


def word_table(rows):
    cells = repeat(lambda chance: f"<w:tr>{''.join(cell(words(chance, 3)) for _ in range(5))}</w:tr>", rows)
    return docx(f"<w:tbl>{cells}</w:tbl>")


def word_list(items):
    body = repeat(lambda chance: item(words(chance, 12), chance.randrange(3)), items)
    return docx(body, numbering=numbering("decimal", "lowerLetter", "bullet"))


def word_notes(count):
    chance = random.Random(1)
    body = (para(f'{run(words(chance, 20))}<w:r><w:footnoteReference w:id="{n}"/></w:r>') for n in range(count))
    notes = (f'<w:footnote w:id="{n}">{para(words(chance, 12))}</w:footnote>' for n in range(count))
    return docx("".join(body), footnotes="".join(notes))


def book(chapters, notes):
    chance = random.Random(1)

    def text(link):
        lines = (f'<p id="n{n}">{prose(chance)} <a href="{link}#n{n}">{n}</a></p>' for n in range(notes))
        return chapter("".join(lines))

    return epub({f"{n}.xhtml": text(f"{n ^ 1}.xhtml") for n in range(chapters)})


# Each makes a document of n times the usual size.
SHAPES = {
    "long": lambda n: page(body=repeat(section, 30 * n)),
    "deep": lambda n: page(body=repeat(lambda chance: f"<div><p>{prose(chance)}</p>", 100 * n)),
    "one table": lambda n: page(body=f"{paragraphs()}<table>{repeat(row, 200 * n)}</table>{paragraphs()}"),
    "one list": lambda n: page(body=f"{paragraphs()}<ul>{repeat(lambda c: f'<li>{words(c, 12)}', 300 * n)}</ul>"),
    "PDF pages": lambda n: pdf([words(random.Random(line), 16) for line in range(20)], pages=10 * n),
    "DOCX text": lambda n: docx(repeat(lambda chance: para(prose(chance)), 500 * n)),
    "DOCX table": lambda n: word_table(300 * n),
    "DOCX list": lambda n: word_list(1000 * n),
    "DOCX footnotes": lambda n: word_notes(300 * n),
    "PPTX slides": lambda n: pptx(*(shape(prose(random.Random(at))) * 5 for at in range(50 * n))),
    "XLSX cells": lambda n: xlsx(repeat(lambda chance: text_row(*words(chance, 10).split()), 1000 * n)),
    "ODS cells": lambda n: ods(repeat(lambda chance: ods_row(*words(chance, 10).split()), 1000 * n)),
    "CSV cells": lambda n: ("csv", repeat(lambda chance: words(chance, 10).replace(" ", ",") + "\n", 1000 * n)),
    "EPUB chapters": lambda n: book(20 * n, 20),
    "EPUB notes": lambda n: book(2, 200 * n),
    "mail parts": lambda n: mail_of_parts(50 * n),
    "mail forwards": lambda n: forwarded(4 * n),
    "newsletter": lambda n: newsletter(100 * n),
    "MHTML pictures": lambda n: saved_with_pictures(100 * n),
}


def read(source):
    if isinstance(source, bytes):
        kind, body = sniff("", source).name, source
    else:
        kind, text = source if isinstance(source, tuple) else ("html", source)
        body = text.encode()
    return Task(URL, Document(URL, "", body, kind=kind), Rule())()


def kilobytes(name):
    return int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def cost(source):
    """In a new process: the least CPU ms of five tries, the peak memory that the first added, the entry's size."""
    importlib.import_module("pagetext_retriever.workers.preload")
    for small in (pdf(), mail(), saved(), word_notes(1), book(2, 1), pptx(shape("a")), xlsx(text_row("a")), page()):
        read(small)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = kilobytes("VmRSS")
    size = len(read(source).payload)
    grown, taken = kilobytes("VmHWM") - before, []
    for _ in range(5):
        start = time.thread_time()
        read(source)
        taken.append((time.thread_time() - start) * 1000)
    return min(taken), grown, size


def measure(report: Report, _pages) -> None:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, make in SHAPES.items():
            usual, large = (pool.apply(cost, [make(times)]) for times in (1, 10))
            assert large[2] > 1.5 * usual[2], "the large document's text was not kept"
            report.at_most(f"{name}: time, from {usual[0]:.0f} ms", large[0] / usual[0], 15, "times")
            report.at_most(f"{name}: memory, from {usual[1]:,} KB", large[1] / usual[1], 15, "times")
