"""What the words in tags, classes, ids and roles say about an element, as a bit for each group of words."""

import re
from functools import lru_cache

FOLDED = "pagetext-folded"
"""The class that marks long text which the page hides."""

# A word matches whole. One that ends in * also matches inside a longer word.
_GROUPS = {
    "article_tag": "<article>",
    "main_tag": "<main> role=main",
    "nav_tag": "<nav> <menu> role=navigation role=menu role=menubar",
    "aside_tag": "<aside> role=complementary",
    "header_tag": "<header> role=banner",
    "footer_tag": "<footer> role=contentinfo",
    "form_tag": "<form> <fieldset> <label>",
    "figure_tag": "<figure> <figcaption>",
    "quote_tag": "<blockquote>",
    "list_tag": "<ul> <ol>",
    "definitions_tag": "<dl> <details>",
    "table_tag": "<table>",
    "section_tag": "<section>",
    "link_tag": "<a>",
    "body_text": "articlebody* articletext* articlecontent* entrycontent* postcontent* postbody* storybody* "
    "richtext* wysiwyg* markdown* prose rte bodytext* bodycopy* blogcontent* storycontent* entrytext* posttext*",
    "article": "article* artikel* story entry hentry post blogpost* news beitrag single",
    "content": "content* inhalt* main primary body",
    "text": "text paragraph* para copy txt editor",
    "lead": "lead lede intro* standfirst* dek deck summary abstract subtitle* subhead* chapo vorspann* takeaway* "
    "excerpt entradilla bajada sumario subline underrubrik ingress perex",
    "title": "title* headline* heading* titel",
    "header": "header* masthead* topbar* head top",
    "hero": "hero jumbotron* cover banner*",
    "footer": "footer* colophon* foot bottom copyright*",
    "navigation": "nav navi navbar* navbox* navigation* menu* subnav* sidenav* dropdown* offcanvas* drawer* skip",
    "breadcrumb": "breadcrumb* crumb*",
    "sidebar": "sidebar* aside side rail secondary sidecol* marginal*",
    "widget": "widget* module* box",
    "comments": "comment comments commentlist* kommentar* disqus* respond commentaire* comentario* discussion",
    "related": "related* recommend* similar* readnext* morestories* recirc* outbrain* taboola* yarpp* crp upsell* "
    "alsoread* readalso* seealso* suggest* crosslink*",
    "popular": "popular* trending* latest* recent* mostread* archive* more next prev previous readmore*",
    "teaser": "teaser* card* tile* excerpt* thumb* preview* snippet",
    "share": "share* sharing* social* addthis* addtoany* follow* likes whatsapp* facebook* pinterest* print",
    "advert": "ad ads adv advert* adsense* adslot* adunit* adsby* dfp gpt sponsor* werbung* anzeige* promo* commercial",
    "newsletter": "newsletter* subscribe* subscription* signup* optin* mailchimp* donat* membership*",
    "paywall": "paywall* regwall* piano premium* subscriber* login* signin* register* gate upgrade",
    "call": "cta button* btn* action* download*",
    "consent": "cookie* consent* gdpr* onetrust* cmp privacy* cmplz* cky borlabs*",
    "dialog": "<dialog> role=dialog role=alertdialog modal* popup* overlay* lightbox* tooltip* popover* toast",
    "author": "author* byline* bio autor* contributor* writer* profile* vcard* avatar*",
    "meta": "meta metadata* postmeta* date* time timestamp* published* updated* posted* info infos details stats",
    "tags": "tags tag tagcloud* taglist* category categories cat cats topics keywords* label* badge* kicker* eyebrow*",
    "caption": "caption* credit* cutline* source",
    "media": "image* img photo* picture* media figure bild video* player* embed*",
    "gallery": "gallery* slider* slide* carousel* swiper* slick",
    "contents": "toc tableofcontents* jump* anchor* onthispage*",
    "pager": "pagination* pager* paging* pagenav* pagelinks*",
    "notes": "footnote* endnote* reference* bibliograph* citation* reflist* role=doc-endnotes role=doc-footnote",
    "notice": "note notice* alert* callout* admonition* warning* tip infobox* highlight*",
    "legal": "disclaimer* disclosure* legal* affiliate* terms",
    "questions": "faq* accordion* question* answer* collaps* toggle* tab tabs tabpanel*",
    "product": "product* sku price* shop* cart* offer* variant* spec specs feature*",
    "description": "description* desc overview* about",
    "review": "review* rating* testimonial* star stars vote* feedback* poll",
    "forum": "forum* thread* topic message* reply replies cooked bbwrapper* postbit* usertext*",
    "member": "signature* user* member* karma reaction*",
    "listing": "list* grid item* result* collection* feed",
    "search": "search* filter* sort* facet* form contact* toolbar* tools control*",
    "code": "<pre> code* syntax* docs doc documentation*",
    "recipe": "recipe* ingredient* instruction* wprm* step*",
    "quote": "quote* pullquote* blockquote* tweet* instagram*",
    "folded": FOLDED,
    "unseen": "hidden hide aria-hidden noprint* nocontent* mobile",
    "logo": "logo* icon* emoji* smiley* wpsmiley* gravatar*",
}
GROUPS = tuple(_GROUPS)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Classes that only set a look, or that list a post's own topics, as in "tag-social-media".
_IDLE = re.compile(
    r"(?:text|font|bg|border|items|justify|content|overflow|flex|grid|top|bottom|list|box|leading|align)-"
    r"(?:\d|x?[sl]\b|sm|md|lg|xl|base|left|right|center|start|end|between|white|black|gr[ae]y|primary|secondary|"
    r"hidden|none|cols|col|row|body|items|content|top|bottom|disc|muted)|(?:tag|category|has|with|no|format|status)-"
)
_WHOLE: dict[str, int] = {}
_PARTS: dict[str, int] = {}
for _bit, _words in enumerate(_GROUPS.values()):
    for _word in _words.split():
        _table = _PARTS if _word.endswith("*") else _WHOLE
        _table[_word.rstrip("*")] = _table.get(_word.rstrip("*"), 0) | 1 << _bit
_PART = re.compile("|".join(sorted(_PARTS, key=len, reverse=True)))


def bits(*groups: str) -> int:
    return sum(1 << GROUPS.index(group) for group in groups)


def of_mark(mark: str) -> int:
    """`mark` is written as in the table: <tag>, role=name or aria-hidden."""
    return _WHOLE.get(mark, 0)


@lru_cache(maxsize=4096)
def of_names(names: str) -> int:
    mask = 0
    for name in names[:400].split():
        mask |= _of_name(name)
    return mask


@lru_cache(maxsize=16384)
def _of_name(name: str) -> int:
    if name == FOLDED:
        return bits("folded")
    if ":" in name or "[" in name or _IDLE.match(name):
        return 0
    mask, before = 0, ""
    for word in _WORD.findall(name):
        lower, own = _of_word(word)
        mask |= own | _PARTS.get(before + lower, 0)
        before = lower
    return mask


@lru_cache(maxsize=16384)
def _of_word(word: str) -> tuple[str, int]:
    mask = _WHOLE.get(lower := word.lower(), 0)
    for part in _PART.findall(lower) if len(lower) > 3 else ():
        mask |= _PARTS[part]
    return lower, mask
