"""English word lists for lexical verification."""

from memento_tui.util.tokenization import STOP_WORDS


def _parse_word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER_WORDS = STOP_WORDS | _parse_word_set(
    """according additionally along already also although am among another answer article based
    because being both despite document due during each either even every finally further
    furthermore given having hence here herself him himself however
    including indeed instead itself just like meanwhile mentioned mentions might moreover namely
    noted notes now one ones other others overall passage provided regarding said same says several
    shall since some source sources specifically states still such text themselves therefore though
    through throughout thus upon various very via well whereas whether while within yes yet"""
)
# Common words that are not names when capitalized at the start of a sentence.
SENTENCE_OPENERS = _parse_word_set(
    """across actually against ahead almost alternatively altogether anyone anything apart around
    aside behind beside besides between beyond call certain check current data details evidence
    everyone everything except experts full further hundreds important information inside key main
    millions multiple nevertheless nonetheless note once only original otherwise outside people
    perhaps plus police prices rather recent regardless research result sales see set similar
    someone something sometimes soon thanks thousands today together tomorrow total toward towards
    typical unless unlike until use whatever whenever whichever without work yesterday"""
)
NEGATORS = _parse_word_set("not no never neither nor none nobody nothing nowhere cannot")
# Words that can replace a negator in a paraphrase: "failed to win" for "did not win".
IMPLICIT_NEGATORS = _parse_word_set(
    """without unable fail lack deny refuse reject decline miss prevent avoid ban prohibit forbid
    absent absence rarely seldom hardly barely unlike unlikely instead rather stop cease exclude
    except non less free yet until"""
)
APPROXIMATION_WORDS = _parse_word_set(
    "about around approximately roughly nearly almost some over under than circa least"
)

ALIASES = (
    "usa america american",
    "uk britain british",
    "england english",
    "france french",
    "netherlands holland dutch",
    "spain spanish",
    "switzerland swiss",
    "greece greek",
    "tv television",
)

NUMBER_WORDS = {
    word: value
    for words, values in (
        ("zero one two three four five six seven eight nine ten eleven twelve", range(13)),
        ("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", range(13, 20)),
        ("twenty thirty forty fifty sixty seventy eighty ninety", range(20, 100, 10)),
        ("third fourth fifth sixth seventh eighth ninth tenth", range(3, 11)),
    )
    for word, value in zip(words.split(), values, strict=True)
}
IMPLIED_NUMBERS = {"first": 1, "single": 1, "second": 2, "twice": 2, "both": 2, "dozen": 12}
SCALE_EXPONENTS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
MONTHS = """january february march april may june july august september october november
    december""".split()  # noqa: SIM905

NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "non", "dis")
OPPOSED_PREFIXES = (("in", "de"), ("in", "ex"), ("im", "ex"), ("en", "de"), ("en", "dis"),
    ("over", "under"), ("up", "down"), ("in", "out"), ("pre", "post"), ("max", "min"))  # fmt: skip

# One group per line. Words in one `|`-separated set contradict those in the other sets.
_ANTONYM_TABLE = """
increase rise rose risen grow grew grown growth gain climb raise boost surge jump soar expand \
| decrease fall fell fallen drop decline reduce reduction shrink shrank cut lower plunge dip
more greater higher above over exceed | less fewer lower below under
most maximum highest | least fewest minimum lowest
high upper top | low lower bottom
up upward | down downward
before earlier prior precede | after later subsequent follow
previous | next
first earliest early initial | last latest late final
begin began begun start launch open | end finish stop close cease
large big huge major great | small little tiny minor
larger largest bigger biggest | smaller smallest
long longer longest tall taller tallest | short shorter shortest
fast faster fastest quick quickly rapid | slow slower slowest slowly
old older oldest elder eldest ancient | young younger youngest new newer newest modern
good better best improve | bad worse worst worsen poor
strong stronger strongest strengthen | weak weaker weakest weaken
win won winner | lose lost loser
gain profit | lose lost loss
succeed success successful pass | fail failure
buy bought purchase acquire | sell sold
send sent give gave lend lent | receive borrow
add insert join | remove delete subtract leave
accept approve allow permit support confirm | reject deny forbid prohibit ban oppose refuse
arrive enter | depart exit
born birth alive survive | die death dead
true correct | false wrong
positive | negative
synchronous symmetric typical | asynchronous asymmetric atypical
always often common frequent | never rare seldom
many majority | few minority
hot hotter warm warmer heat | cold colder cool cooler
heavy heavier | light lighter
wide wider broad thick | narrow narrower thin
easy easier simple | hard harder difficult complex
cheap cheaper | expensive costly
rich richer | poor poorer
safe safer benefit help | dangerous harm harmful
near nearer nearest | far farther farthest
ascend forward ahead | descend backward behind
left | right
public | private
required mandatory | optional
guilty convict | innocent acquit
north northern | south southern | east eastern | west western
northeast | northwest | southeast | southwest
father husband son brother king male man men | mother wife daughter sister queen female woman women
minute | hour | day | week | month | year | decade | century
metre meter | kilometre kilometer km | centimetre centimeter cm | mile | foot feet | inch
gram | kilogram kg | milligram mg | pound | ton tonne
bit | byte | kilobyte | megabyte | gigabyte
"""
ANTONYM_GROUPS = [
    [synonyms.split() for synonyms in line.split("|")]
    for line in _ANTONYM_TABLE.strip().splitlines()
]
SENTENCE_OPENERS |= {word for group in ANTONYM_GROUPS for synonyms in group for word in synonyms}
