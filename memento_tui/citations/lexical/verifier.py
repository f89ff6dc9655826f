"""The ClaimVerifier that compares words, names, numbers and negations."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from memento_tui.citations.lexical.matching import find_closest_passages, match_sentence
from memento_tui.citations.verifier import UnverifiedClaim, Verdict
from memento_tui.records import Passage
from memento_tui.util.text import extract_urls

_CANDIDATE_COUNT = 3


class LexicalVerifier:
    async def verify_claims(
        self, question: str, claims: Sequence[UnverifiedClaim], evidence: Mapping[int, Passage]
    ) -> list[Verdict]:
        return await asyncio.to_thread(
            lambda: [_verify_claim(question, claim, evidence) for claim in claims]
        )


def _verify_claim(
    question: str, claim: UnverifiedClaim, evidence: Mapping[int, Passage]
) -> Verdict:
    if not evidence:
        return Verdict(problem="no source was retrieved")
    sentence, passages = claim.text, list(evidence.values())
    cited = [evidence[n] for n in claim.cited_numbers]
    for url in extract_urls(sentence):
        if not any(url.rstrip("/") in f"{p.location} {p.text}" for p in passages):
            return Verdict(problem=f"{url} was never retrieved")
        sentence = sentence.replace(url, "")
    if cited and not (cited_verdict := match_sentence(sentence, cited, question)).problem:
        return cited_verdict
    closest = find_closest_passages(sentence, passages, _CANDIDATE_COUNT)
    code_outputs = [passage for passage in passages if passage.code]
    candidates = [*([p] for p in closest), list(dict.fromkeys([*cited, *closest, *code_outputs]))]
    verdicts = [match_sentence(sentence, candidate, question) for candidate in candidates]
    best_verdict = next((verdict for verdict in verdicts if not verdict.problem), verdicts[0])
    if not cited or (
        not best_verdict.problem and any(passage in best_verdict.quotes for passage in cited)
    ):
        return best_verdict
    if best_verdict.problem:
        return cited_verdict
    markers = "".join(f"[{passage.n}]" for passage in best_verdict.quotes)
    return replace(cited_verdict, problem=f"{cited_verdict.problem}; {markers} matches it")
