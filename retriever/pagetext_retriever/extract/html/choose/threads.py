"""A forum thread, a question with its answers, or a bug report with its comments: every post, under its speaker."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, pairwise

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose import repeats, rows
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import HEADINGS
from pagetext_retriever.extract.html.choose.pictures import is_picture, upward
from pagetext_retriever.extract.html.choose.repeats import blocks_of
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.declared import PageKind

_FORUM = re.compile(
    r"//[^/]*forum|//(?:foros?|boards?|bbs|club|community|discuss\w*|lists)\.|(?:view|show)_?(?:topic|thread)|"
    r"/(?:item|question)\?id=|[?&]tid=\d|/(?:forums?/topics?|questions)/.|"
    r"[/?](?:forums?|foros?|bbs|threads?|topics?|discussions?|questions?|talk|boards?|comments|t|d)[/=-](?=[^?]*\d)",
    re.IGNORECASE,
)
_TRACKER = re.compile(
    r"//(?:bugs|bugzilla|issues|tracker)\.|show_bug|bugreport\.cgi|/browse/\w+-\d|"
    r"/(?:issues?|pulls?|merge_requests|work_items|tickets?|\+?bugs?)/?\d+/?(?:$|[?#])"
)
_REPORT_TITLE = re.compile(r"\b(?:Issue|Bug|Ticket|Request) #?\d\d|^#\d+ \(|^\[[A-Z]+-\d+\]")
_ANSWER = re.compile(r"(?:suggested|accepted)answer|(?<![\w-])answers?(?![\w-])", re.IGNORECASE)
_FORUM_POST = re.compile(r"reply|answer|forum|topic|floor", re.IGNORECASE)
_MESSAGE = re.compile(r"post_?message_?\d")
_EDITED = re.compile(r"(?:last )?(?:edited|updated|modified)\b", re.IGNORECASE)
_SIGNATURE = re.compile(r"signat|(?<![a-z])sig(?![a-z])|^sign$", re.IGNORECASE)
_QUOTE = bits("quote", "quote_tag")
_CONTROLS = bits("share", "advert", "nav_tag", "navigation", "footer_tag")
_WRITTEN = frozenset(("p", "pre", "blockquote"))
_LINE_COST = 25
"""In characters of prose. Profiles and toolbars are many short lines."""
_LONGEST_OPENING = 1500
_QUOTED_FROM = 50_000


def find_posts(choice: BodyChoice) -> list[Box]:
    """The boxes that hold what the speakers wrote: the family with the most prose in the fewest lines."""
    if not choice.texts or not (_announces_thread(choice) or _is_all_talk(choice)):
        return []
    top = _title_position(choice)
    worth = [0.0, *accumulate(_worth(choice, top or choice.headline))]

    def merit(family: list[Box]) -> float:
        sums = [worth[box.end] - worth[box.start] for box in family]
        # A post of a word or two does not count against its family.
        each = [0 if -_LINE_COST <= value < 0 else value for value in sums]
        apart = (1 + sum(one.end < other.start for one, other in pairwise(family))) / len(family)
        alike = max(Counter(map(repeats.kind, family)).values()) / len(family)
        # One large box among small ones is the page's frame.
        return (sum(each) - 0.3 * max(each)) * (0.7 + 0.3 * apart) * (0.6 + 0.4 * alike)

    below = ([box for box in family if box.end > top] for family in repeats.families(choice))
    families = sorted((family for family in below if len(family) > 1), key=merit, reverse=True)[:6]
    if _is_report(choice):
        lone = [[box] for box in reversed(choice.layout.boxes) if box.end > box.start and rows.is_marked_comment(box)]
        families += sorted(lone, key=merit, reverse=True)[:1]
    likely = (_without_labels(choice, family) for family in families if merit(family) > 0)
    marked = _outermost(choice.layout.boxes, _is_message)
    if len(marked) < 2:
        # Alone, it is often a theme's box around the whole page.
        marked = [box for box in marked if not box.element.get("itemprop")]
    posts = next((family for family in chain([marked], likely) if family and _are_posts(choice, family, top)), [])
    if posts and top:
        choice.headline = top
    return posts


def _is_message(box: Box) -> bool:
    """Marked as what a speaker wrote, so it is a post however little the model makes of it."""
    return box.element.get("itemprop") == "text" or bool(_MESSAGE.match(box.element.get("id", "")))


def _title_position(choice: BodyChoice) -> int:
    """Where the thread's title stands, or 0. It is often no heading, and a sidebar above it may list it too."""
    title, headline = choice.clues.title, choice.texts[choice.headline]
    if title and headline.box.tag == "h1" and title in headline.text:
        return choice.headline
    above = choice.texts[: choice.conversation[0].start] if title and choice.conversation else []
    return max((block.position for block in above if block.links and block.text.startswith(title)), default=0)


def _without_labels(choice: BodyChoice, family: list[Box]) -> list[Box]:
    """Names and column heads may share the posts' class. They are short, and stand in boxes of another kind."""
    groups = defaultdict[object, list[Box]](list)
    for box in family:
        is_head = box.parent and box.parent.groups & bits("header", "footer")
        groups[bool(is_head) or (box.parent and repeats.kind(box.parent))].append(box)
    labels: set[Box] = set()
    for group in groups.values():
        lines = [choice.texts[box.start] for box in group if choice.size(box.start, box.end) < 60]
        if len(lines) == len(group) and not any(line.box.tag in _WRITTEN for line in lines):
            labels.update(group if len(group) > 2 or len({line.text for line in lines}) < len(lines) else ())
    return [box for box in family if box not in labels] or family


def _announces_thread(choice: BodyChoice) -> bool:
    clues = choice.clues
    if clues.declared.kind in (PageKind.THREAD, PageKind.QUESTION):
        return True
    if clues.declared.kind in (PageKind.LIVE_BLOG, PageKind.RECIPE):
        return False
    if _FORUM.search(clues.url[:500]) or _is_report(choice):
        return True
    marks = (box.element.get("itemprop") or box.element.get("class", "") for box in choice.layout.boxes)
    return clues.title.endswith(("?", "？")) and not clues.is_article and sum(1 for m in marks if _ANSWER.search(m)) > 1


def _is_report(choice: BodyChoice) -> bool:
    return bool(_TRACKER.search(choice.clues.url[:500]) or _REPORT_TITLE.search(choice.clues.title))


def _is_all_talk(choice: BodyChoice) -> bool:
    """A conversation in a forum's markup, with no story above it, or with one that is marked up as its posts are."""
    row, kind = choice.conversation, choice.clues.declared.kind
    if len(row) < 2 or kind not in (PageKind.UNKNOWN, PageKind.ARTICLE):
        return False
    reply = max(blocks_of(choice, row[0]), key=lambda block: len(block.text))
    is_marked = _FORUM_POST.search(f"{row[0].element.get('class')} {_style(reply)}")
    if is_marked and not any(map(rows.is_marked_comment, upward(row[0], 4))):
        return choice.held(0, row[0].start) < _LONGEST_OPENING
    if kind is PageKind.ARTICLE:
        return False
    if not (story := rows.story_above(choice, row)):
        return choice.held(row[0].start, len(choice.texts)) > 0.6 * choice.total
    return not choice.clues.is_article and _style(story[-1]) == _style(reply) != ""


def _style(block: Block) -> str:
    box = block.box.parent if block.box.parent and block.box.tag in _WRITTEN else block.box
    return box.element.get("class", "")


def _worth(choice: BodyChoice, headline: int) -> Iterator[float]:
    """For each block: its characters of prose, by the model's trust in them, less the cost of a line."""
    wordings = [repeats.wording(block) for block in choice.texts]
    counts, seen = Counter(wordings), set()
    aside = {at for box in _outermost(choice.layout.boxes, _is_signature) for at in range(box.start, box.end)}
    for block, wording, score in zip(choice.texts, wordings, choice.scores, strict=True):
        # A pasted address is something that a speaker wrote.
        prose = min(len(block.text) - block.linked * ("://" not in block.text), 600) * (
            min(0.4, 0.15 + 3 * score) + score
        )
        above = block.position < headline - 2 and score < 0.3
        if above or block.position in aside or wording in seen or (counts[wording] > 2 and score < 0.5):
            prose = 0
        seen.add(wording)
        yield prose - _LINE_COST * (not prose or block.box.tag not in _WRITTEN) * (1 - score)


def _are_posts(choice: BodyChoice, family: list[Box], top: int) -> bool:
    """They are not links, most have a byline, and the model's text is mostly in them or above them."""
    if choice.texts[choice.headline].box.tag == "h1" and family[0].start <= choice.headline < family[0].end:
        return False
    sample = family[:20]
    if sum(choice.linked(post.start, post.end) > 0.8 for post in sample) > max(2, 0.7 * len(sample)):
        return False
    paragraphs = family[0].tag in (*_WRITTEN, "li") and family[0].parent is family[-1].parent
    signed = sum(
        any(
            repeats.speaker(block) is not None or (not paragraphs and _may_be_date(choice, block))
            for block in _margins(choice, post, frame)
        )
        for post, frame in zip(sample, _frames(choice, family), strict=False)
    )
    inside = sum(choice.held(post.start, post.end) for post in family)
    above = choice.held(top, family[0].start)
    if choice.clues.declared.kind is PageKind.ARTICLE and above > _LONGEST_OPENING and not _is_report(choice):
        return False
    is_main = inside + above >= 0.4 * choice.held(top, len(choice.texts)) or _MESSAGE.match(
        family[0].element.get("id", "")
    )
    return signed >= 0.6 * len(sample) and bool(is_main)


def _may_be_date(choice: BodyChoice, block: Block) -> bool:
    numbered = len(block.text) < 80 and block not in choice.kept and any(map(str.isdigit, block.text))
    return repeats.tells_time(block) or (numbered and block.box.tag not in HEADINGS)


def _frames(choice: BodyChoice, posts: Sequence[Box]) -> list[range]:
    """For each post, the text blocks of the widest box around it that holds no other post."""
    frames = []
    limits = [0, *(post.end for post in posts)], [*(post.start for post in posts[1:]), len(choice.texts)]
    for post, low, high in zip(posts, *limits, strict=False):
        around = [box for box in upward(post, 12 if len(posts) > 1 else 1) if low <= box.start and box.end <= high][-1]
        start = around.start
        if start == post.start and around.end - post.end < 2:
            # A byline may stand in a box of its own, before the post's.
            while start > max(low, post.start - 3) and _may_be_byline(choice.texts[start - 1]):
                start -= 1
        frames.append(range(start, around.end))
    return frames


def _may_be_byline(block: Block) -> bool:
    return len(block.text) < repeats.LONGEST_BYLINE and (bool(block.links) or not block.text.endswith(tuple(".!?。")))


def _margins(choice: BodyChoice, post: Box, frame: range) -> list[Block]:
    """Where a post's byline may be, the likeliest place first."""
    before = choice.texts[max(frame.start, post.start - 25, min(choice.headline + 1, post.start - 3)) : post.start]
    after = choice.texts[post.end : min(frame.stop, post.end + 12)]
    # A signature under a post may name its last editor first.
    after.sort(key=lambda block: bool(_EDITED.match(choice.texts[block.position - 1].text)))
    after.sort(key=lambda block: block.box.element.get("itemprop") != "author")
    return before + after + (choice.texts[post.start : post.start + 2] if post.end - post.start > 1 else [])


def keep_posts(choice: BodyChoice) -> None:
    """Nothing else is kept, but for an opening post that is marked up in its own way."""
    posts = choice.posts
    frames = _frames(choice, posts)
    opening = _opening(choice, frames[0].start if frames[0].start > choice.headline else posts[0].start)
    inside = dict.fromkeys(choice.layout.boxes[:1], False) | dict.fromkeys(posts, True)
    for box in choice.layout.boxes:
        inside.setdefault(box, box.parent is not None and inside[box.parent])
    boxes = [box for box in choice.layout.boxes if inside[box]]
    unwanted = _unwanted(choice, posts, boxes)
    choice.kept = opening | {
        block
        for block in choice.layout.blocks
        if inside[block.box] and block not in unwanted and (block.text or _shows(choice, block, unwanted))
    }
    labels = repeats.labels(choice, posts) if len(posts) > 2 else set()
    bylines: dict[Block, int] = {}
    for post, frame in zip(posts, frames, strict=True):
        if post.end - post.start > 1:
            choice.kept -= {b for b in blocks_of(choice, post) if b in labels and b.box.tag not in ("pre", "td")}
        _flatten(post)
        if byline := _name_speaker(choice, post, frame):
            _flatten(byline.box)
            if byline.position >= post.end:
                bylines[byline] = post.start
    # A speaker's name comes before the words, wherever the page has it.
    choice.layout.blocks.sort(key=lambda block: (bylines.get(block, block.position), block not in bylines))


def _shows(choice: BodyChoice, block: Block, unwanted: set[Block]) -> bool:
    """Of a block without text: a rule, an empty cell or a picture, unless that is an avatar or in a signature."""
    dropped = block.box.end > block.box.start and choice.texts[block.box.start] in unwanted
    return not dropped and (not block.media or any(map(is_picture, block.media)))


def _opening(choice: BodyChoice, end: int) -> set[Block]:
    """The text between the headline and the first post, with the rest of its box."""
    start = choice.headline + 1 if choice.headline < end else 0
    prose = [block for block in choice.texts[start:end] if len(block.text) - block.linked > 50]
    summary = choice.clues.description[:40]
    sure = [b for b in prose if b in choice.kept or choice.scores[b.position] > 0.3 or (summary and summary in b.text)]
    if prose and not sure and _is_report(choice):
        sure = [max(prose, key=lambda block: len(block.text))]
    kept = {block for block in choice.kept if start <= block.position < end}.union(sure)
    for box in list(dict.fromkeys(block.box.parent for block in sure if block.box.tag in _WRITTEN))[:5]:
        if box and start <= box.start and box.end <= end:
            kept.update(block for block in choice.layout.blocks if box in upward(block.box, 4))
    for block in sure:
        if block.box.tag == "div":
            _flatten(block.box)
    return kept


def _flatten(inner: Box) -> None:
    """The tables, lists and quotations that arrange posts are layout."""
    for box in upward(inner, 40):
        if box.tag not in ("p", "pre"):
            box.tag = "div"


def _unwanted(choice: BodyChoice, posts: list[Box], boxes: list[Box]) -> set[Block]:
    """Signatures, toolbars, and quotations of what was said above."""
    whole = {(post.start, post.end) for post in posts}
    parts = [box for box in boxes if (box.start, box.end) not in whole]
    furniture = _outermost(
        parts, lambda box: _is_signature(box) or (box.groups & _CONTROLS and choice.linked(box.start, box.end) > 0.5)
    )
    text = "".join([block.text for block in choice.texts])
    for box in _outermost(parts, lambda box: box.groups & _QUOTE):
        words, at = max((block.text for block in blocks_of(choice, box)), key=len), choice.size(0, box.start)
        if len(words) > 10 and text.find(words[-60:-3], max(at - _QUOTED_FROM, 0), at) >= 0:
            furniture.append(box)
    return {block for box in furniture for block in blocks_of(choice, box)}


def _is_signature(box: Box) -> bool:
    return any(_SIGNATURE.search(box.element.get(name, "")) for name in ("class", "id", "data-role"))


def _outermost(boxes: Sequence[Box], test: Callable[[Box], object]) -> list[Box]:
    found: list[Box] = []
    for box in boxes:
        if box.end > box.start >= (found[-1].end if found else 0) and test(box):
            found.append(box)
    return found


def _name_speaker(choice: BodyChoice, post: Box, frame: range) -> Block | None:
    """Keeps the post's byline, cut down to the name."""
    margins = _margins(choice, post, frame)
    for block in margins:
        if named := repeats.speaker(block):
            element, name = named
            links = [link for link in block.links if link is element or link is element.getparent()]
            block.pieces, block.text, block.links, block.media = [(element, name)], name, links, []
            choice.kept.add(block)
            return block
    byline = next((block for block in margins[::-1] if block.position < post.start and repeats.tells_time(block)), None)
    choice.kept.update([byline] if byline else [])
    return byline
