from base64 import b64encode

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common.errors import Code, PageError
from pagetext_retriever.model.admission import sniff
from tests.support.books import PNG
from tests.support.drafts import article_of as read
from tests.support.mail import FIELDS, file, html, mail, multi, part
from tests.support.pages import PARAGRAPHS, paragraphs

HOPS = b"Received: from a.example (a.example)\n\tby b.example; Mon, 2 Mar 2026 07:30:00 +0100\n" * 40
MBOX = b"From ada@gazette.example Mon Mar  2 07:30:00 2026\n"
SAVINGS = {
    "hops": lambda it: HOPS + it,
    "one long signature": lambda it: b"ARC-Seal: i=1;\n" + b" b=abcdefgh\n" * 200 + it,
    "a filter's fields": lambda it: b"X-Filter-Info: " + b"a" * 2000 + b"\n" + it,
    "mbox": lambda it: MBOX + it,
    "cut from an mbox": lambda it: it + b"\n" + MBOX + b"X-Label: 1\n",
    "BOM and blank lines": lambda it: b"\xef\xbb\xbf\r\n \r\n" + it,
    "CRLF": lambda it: it.replace(b"\n", b"\r\n"),
    "CR": lambda it: it.replace(b"\n", b"\r"),
    "letter case": lambda it: it.replace(b"From:", b"FROM:").replace(b"Content-Type: m", b"content-type: M"),
    "a broken fold": lambda it: HOPS + b"for some reader\n" + it.replace(b"Subject:", b"Subject :"),
    "UTF-16": lambda it: it.decode().encode("utf-16"),
}


def failure(content):
    with pytest.raises(PageError) as raised:
        read(content)
    return raised.value.failure


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_mail_reads_the_same_however_it_was_saved(saving):
    article = read(SAVINGS[saving](mail()))
    about = article.metadata
    assert (about.kind, about.title, about.authors) == ("email", "News from the lock", ["Ada Quill"])
    assert (about.published, about.incomplete) == ("2026-03-02T07:30:00+01:00", False)
    assert article.html == paragraphs()


@pytest.mark.parametrize("line_end", ["\n", " \n", "\t  \r\n"])
@pytest.mark.parametrize("media", ["text/plain", "text/html"])
def test_spaces_after_a_soft_line_break_leave_no_mark(media, line_end):
    body = part(f"The caf=C3=A9 by the lo={line_end}ck opens.", media, "Content-Transfer-Encoding: Quoted-Printable\n")
    assert read(mail(body)).text == "The café by the lock opens."


@pytest.mark.parametrize(
    "opening",
    [
        "Title: The lock\nAuthor: Ada Quill <ada@gazette.example>\nDate: 2 March 2026\nContent-Type: text/x-rst\n",
        "---\nfrom: ada@gazette.example\nsubject: Locks\n---\n",
        "HTTP/1.1 200 OK\nMIME-Version: 1.0\nContent-Type: text/html\n",
        "Server: lock\nMIME-Version: 1.0\nContent-Type: text/html\n",
        "Network Working Group          A. Quill\nRequest for Comments: 9999\n\n" + FIELDS,
        "Received: 2 March 2026\nAccepted: 9 March 2026\n",
        "From: The keeper\nTo: All crews\nSubject: Gates\n",
    ],
)
def test_text_that_opens_with_names_and_values_stays_text(opening):
    assert sniff("", f"{opening}\n{PARAGRAPHS[0]}".encode()).name == "text"


@pytest.mark.parametrize("label", ["", "text/html", "text/plain", "application/pdf"])
def test_a_mail_that_quotes_another_kind_stays_mail(label):
    assert sniff(label, mail(part("<html> %PDF-1.4\n1 0 obj"))).name == "email"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("=?utf-8?q?=C3=89cluse_?=\n =?UTF-8?B?w6A=?= sec", "Écluse à sec"),
        ("=?utf-8?q?=C3?= =?utf-8?q?=89cluse?=", "Écluse"),
        ("=?iso-8859-1?q?=93Lock=94?=", "“Lock”"),
        ("Écluse =?nonesuch?q?one?=", "Écluse one"),
        ("=?utf-8?b?A?=", "=?utf-8?b?A?="),
        ("Quill, Ada", "Quill, Ada"),
    ],
)
def test_fields_are_decoded(written, meant):
    about = read(mail(fields=f"From: {written} <a@gazette.example>\nSubject: {written}\nDate: soon\n")).metadata
    assert (about.title, about.authors, about.published) == (meant, [meant], None)


@given(
    st.sampled_from(["From", "Subject", "Date", "Content-Type", "Content-Disposition", "Content-Location"]),
    st.lists(st.sampled_from([*"()<>@,;:\"'\\=?*%é\0 0", "=?utf-8?b?", "?=", "name*0*=", "text/html", "; charset*="])),
)
def test_no_malformed_field_crashes(name, pieces):
    field = f"{name}: {''.join(pieces)}\n"
    body = multi("mixed", part("Gates open."), field.encode() + file(PNG, "image/png"))
    assert "Gates open." in read(HOPS + mail(body, "" if name == "Content-Type" else field)).text


@pytest.mark.parametrize(
    ("media", "encoding"),
    [
        ("text/plain", "utf-8"),
        ("text/plain", "cp1252"),
        ("text/plain; charset=us-ascii", "utf-8"),
        ("text/html; charset=nonesuch", "utf-8"),
        ("text/html; charset=iso-8859-1", "cp1252"),
    ],
)
def test_a_part_with_no_or_a_wrong_charset_is_decoded(media, encoding):
    text = "L’écluse est fermée jusqu’à l’été, près du moulin."
    assert read(mail(part(text.encode(encoding), media))).text == text


def test_html_is_preferred_unless_it_is_a_stub():
    plain = part("\n\n".join(PARAGRAPHS))
    assert "<em>" in read(mail(multi("alternative", html(paragraphs() + "<em>End</em>"), plain))).html
    for stub in ("<p>Your mail app cannot show this message.</p>", ""):
        assert read(mail(multi("alternative", plain, html(stub)))).html == paragraphs()


def test_flowed_lines_are_joined_and_quotations_nested():
    text = "> The gates \n> leak.\n>> Do they?\nThey \ndo.\n From now on.\n-- \nAda"
    assert read(mail(part(text, "text/plain; format=flowed"))).html == (
        "<blockquote><p>The gates leak.</p><blockquote><p>Do they?</p></blockquote></blockquote>"
        "<p>They do.<br>From now on.<br>--<br>Ada</p>"
    )
    assert read(mail(part("wind \nlass", 'text/plain; Format="Flowed"; DelSp=Yes'))).text == "windlass"


def test_a_newsletter_loses_its_scaffolding_and_no_word():
    source = """<style>.teaser{display:none} @media (max-width:600px){.hide{display:none}}</style>
    <span class=teaser>Preview</span><div style="max-height:0;overflow:hidden">Preview</div>
    <table><tr><th style="font-size:0"><p class=hide>Left</p></th><th><nav>Right</nav></th></tr><tr><td>
    <table><tr><td>Boat<td>Tons<tr><td>Heron<td>40</table><button>Book</button><odd"tag><p>&zwnj;&nbsp;&zwnj;</p>
    <img src="https://t.example/a.gif" style="width:1px;height:1px"><img src="https://t.example/wf/open?u=1">
    <a href="/unsubscribe">Leave</a> <a href="//gazette.example/">Visit</a><script>alert(1)</script></table>"""
    article = read(mail(html(source)))
    assert article.text.split() == ["Left", "Right", "Boat", "Tons", "Heron", "40", "Book", "Leave", "Visit"]
    assert [article.html.count(tag) for tag in ("<table", "<td", "<img", "href=")] == [1, 4, 0, 1]
    assert 'href="https://gazette.example/"' in article.html


def laid_out(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f'<table role="presentation">{"".join(f"<tr>{row}</tr>" for row in cells)}</table>'


PRICES = [("Fuel", "Price"), ("Coal", "£31.50"), ("Oak", "n/a"), ("Peat", "▲ 4%")]
ROWS = {
    "one table": laid_out(*PRICES),
    "a table each": "".join(map(laid_out, PRICES)),
    "wrapped, with rules between": laid_out(*(each for row in PRICES for each in ([laid_out(row)], ["<hr>"]))),
    "tables in cells, and gutters": laid_out(*((f"<h4>{a}</h4>", "&nbsp;", laid_out([b])) for a, b in PRICES)),
}


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
def test_rows_of_figures_are_one_table(rows):
    article = read(mail(html(laid_out([paragraphs() + rows]))))
    assert "| Fuel | Price |\n| --- | --- |\n| Coal | £31.50 |\n| Oak | n/a |\n| Peat | ▲ 4% |" in article.markdown


def test_a_lone_row_of_figures_is_a_line_and_columns_of_prose_are_no_table():
    article = read(mail(html(laid_out(PRICES[1]) + laid_out(PARAGRAPHS[:2], ("Left", "Right"), ("Up", "Down")))))
    assert ("<p>Coal £31.50</p>" in article.html, "<table" in article.html) == (True, False)


def icon(href, size='width="24"'):
    return f'<a href="{href}"> <img src="https://cdn.example/i.png" {size}></a>'


@pytest.mark.parametrize(
    ("markup", "pictures"),
    [
        (icon("https://social.example/sharing/share-offsite/?url=x", ""), 0),
        (laid_out(["Share this", *(icon(f"https://click.example/{n}") for n in range(3))]), 0),
        ("<p>" + icon("https://click.example/1", 'style="width:32px"') * 2, 0),
        (laid_out([icon(f"https://shop.example/{n}", 'width="180"') for n in range(3)]), 3),
        (laid_out([icon(f"https://shop.example/{n}", "") for n in range(2)]), 2),
        (laid_out(*((icon("https://gazette.example/ada"), text) for text in PARAGRAPHS[:2])), 2),
    ],
)
def test_share_buttons_go_and_other_linked_pictures_stay(markup, pictures):
    assert read(mail(html(paragraphs() + markup))).html.count("<img") == pictures


def test_parts_come_in_order_and_files_leave_their_names():
    forwarded = mail(part("Inner."), FIELDS.replace("News", "<b>Old</b> news"))
    article = read(
        mail(
            multi(
                "mixed",
                multi("related", html('One<img src="cid:a%40b">'), file(PNG, "image/png", "Content-ID: <a@b>\n")),
                file(PNG, "image/png"),
                part("Two."),
                file(b"x", "text/plain", "Content-Disposition: attachment; filename*=utf-8''%3C%C3%A9%3E.txt\n"),
                part(forwarded, "message/rfc822"),
                file(forwarded, "message/rfc822"),
            )
        )
    )
    inner = ["<b>Old</b> news from the lock", "From Ada Quill, 2026-03-02", "Inner."]
    assert article.text.split("\n\n") == ["One", "Two.", "[Attachment: <é>.txt]", *inner, *inner]
    assert article.html.count(f"data:image/png;base64,{b64encode(PNG).decode()}") == 2
    assert "home.example" not in repr(article)


def test_signed_mail_is_read_and_encrypted_mail_is_unreadable():
    authority, inner, der = trustme.CA(), part("Gates open. " * 200), serialization.Encoding.DER
    certificate = x509.load_pem_x509_certificate(authority.cert_pem.bytes())
    key = serialization.load_pem_private_key(authority.private_key_pem.bytes(), None)
    wrapped = pkcs7.PKCS7SignatureBuilder().set_data(inner).add_signer(certificate, key, hashes.SHA256()).sign(der, [])
    armour = "-----BEGIN PGP {0}-----\n\nAAAA\n-----END PGP {0}-----\n".format
    for signed in (
        file(wrapped, "application/pkcs7-mime; smime-type=signed-data"),
        multi("signed", inner, part(armour("SIGNATURE"), "application/pgp-signature")),
        part(f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{'Gates open. ' * 200}\n{armour('SIGNATURE')}"),
    ):
        assert read(mail(signed)).text.split() == ["Gates", "open."] * 200
    for encrypted in (
        file(bytes.fromhex("308006092a864886f70d010703"), "application/x-pkcs7-mime; name=smime.p7m"),
        multi("encrypted", part("Version: 1", "application/pgp-encrypted")),
        part(armour("MESSAGE")),
    ):
        assert (found := failure(mail(encrypted))).code is Code.UNREADABLE
        assert "encrypted" in found.message


def test_a_mail_cut_short_is_never_passed_as_whole():
    whole = mail()
    for end in range(len(FIELDS), len(whole) - 3, 7):
        try:
            outcome = read(whole[:end]).metadata.incomplete
        except PageError as error:
            outcome = error.failure.code
        assert outcome in (True, Code.UNREADABLE), end
    for cut in (2, 3, 4):
        article = read(mail(file(PARAGRAPHS[0].encode()[:57], "text/plain"))[:-cut])
        assert (article.text[:15], article.metadata.incomplete) == ("The lock keeper", True)
    assert read(mail(html(f"<html><body>{paragraphs()}"))).metadata.incomplete


def test_an_mbox_gives_its_first_message_as_incomplete():
    article = read(MBOX + mail(part(">From the mill.\n\n")) + MBOX + mail())
    assert (article.text, article.metadata.incomplete) == ("From the mill.", True)


def test_parts_nested_past_the_limit_are_refused():
    body = part("Deep.")
    for _ in range(100):
        body = multi("mixed", body)
    assert read(mail(body)).text == "Deep."
    assert "more than 100 deep" in failure(mail(multi("mixed", body))).message
