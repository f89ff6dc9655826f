"""How often the citation check flags true sentences, and the same sentences made false.

Each FILE is JSON Lines with a `passage` and a true `sentence` about it. A false sentence is a true
one with a single change, and counts only if the check passed the true one.
"""

import argparse
import random
import re
import time
from collections import defaultdict

from benchmarks.timing import read_rows
from memento_tui.citations.lexical.matching import match_sentence
from memento_tui.records import Passage

NUMBER = re.compile(r"(?<![\w.,])\d+(?![\w]|[.,]\d)")
NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b")
AUXILIARY = re.compile(r"\b(is|are|was|were|has|have|had|can|will|does|did|would)( not)? ")
ANTONYMS = dict(
    pair.split("/")
    for pair in """increased/decreased increase/decrease rose/fell more/less higher/lower
    before/after earlier/later largest/smallest larger/smaller first/last won/lost above/below
    north/south east/west northern/southern longer/shorter faster/slower oldest/youngest best/worst
    most/least maximum/minimum began/ended enabled/disabled true/false added/removed
    includes/excludes bought/sold opened/closed high/low positive/negative""".split()  # noqa: SIM905
)
ANTONYMS |= {second: first for first, second in ANTONYMS.items()}


def replace_match(pattern, sentence, pool, rng):
    """Replace one match in `sentence` with a different match from `pool`, or return None."""
    matches = list(pattern.finditer(sentence))
    replacements = sorted(set(pattern.findall(pool)) - set(pattern.findall(sentence)))
    if matches and replacements:
        match = rng.choice(matches)
        return sentence[: match.start()] + rng.choice(replacements) + sentence[match.end() :]
    return None


def negate_sentence(sentence):
    changed = AUXILIARY.sub(lambda m: f"{m[1]} " if m[2] else f"{m[1]} not ", sentence, count=1)
    return changed if changed != sentence else None


def replace_with_antonym(sentence, rng):
    if matches := [m for m in re.finditer(r"\b[a-z]+\b", sentence) if m[0] in ANTONYMS]:
        match = rng.choice(matches)
        return sentence[: match.start()] + ANTONYMS[match[0]] + sentence[match.end() :]
    return None


def generate_mutations(row, rows, rng):
    sentence, passage = row["sentence"], row["passage"]
    other_passages = [r["passage"] for r in rng.sample(rows, 12) if r["passage"] != passage]
    yield "number swapped", replace_match(NUMBER, sentence, " ".join(other_passages), rng), passage
    yield "name swapped", replace_match(NAME, sentence, " ".join(other_passages), rng), passage
    yield "source swapped", sentence, other_passages[0]
    yield "negated", negate_sentence(sentence), passage
    yield "direction reversed", replace_with_antonym(sentence, rng), passage
    yield "number from the same passage", replace_match(NUMBER, sentence, passage, rng), passage
    yield "name from the same passage", replace_match(NAME, sentence, passage, rng), passage


def collect_flags(rows, printed_kind):
    rng, flags = random.Random(0), defaultdict(list)

    def check_sentence(kind, sentence, passage):
        problem = match_sentence(sentence, [Passage("", "", passage)]).problem
        flags[kind].append(bool(problem))
        if kind == printed_kind and bool(problem) == (kind == "true"):
            print(f"  {problem or 'missed'}: {sentence}")
        return problem

    for row in rows:
        if not check_sentence("true", row["sentence"], row["passage"]):
            for kind, sentence, passage in generate_mutations(row, rows, rng):
                if sentence:
                    check_sentence(kind, sentence, passage)
    return flags


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", metavar="FILE", nargs="+")
    parser.add_argument("--show", metavar="KIND", help="print the mistakes of one kind")
    args = parser.parse_args()
    for file in args.files:
        start_time = time.perf_counter()
        flags = collect_flags(read_rows(file), args.show)
        seconds_per_sentence = (time.perf_counter() - start_time) / sum(map(len, flags.values()))
        print(f"{file}: {1_000 * seconds_per_sentence:.1f} ms a sentence")
        for kind, results in sorted(flags.items()):
            print(f"  {kind:30}{sum(results) / len(results):6.1%} flagged of {len(results)}")
