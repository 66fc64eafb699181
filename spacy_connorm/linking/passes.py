"""The path from mentions to links. Prediction, the decision's fit and `explain` all take it."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice, repeat

from spacy.util import minibatch

from ..errors import ConnormError
from ..index.records import Answer
from ..index.view import NOTHING_HIDDEN, Hidden
from ..matching.candidates import CandidateList, Query
from ..matching.readings.composites import splits_to_try
from ..matching.readings.expand import expand
from ..matching.readings.reading import Reading
from ..mentions import Mention
from ..ranking.features.composites import add_composite
from ..ranking.features.document import DocumentLinks
from ..ranking.features.encoder import read_context, second_opinion
from ..ranking.mixing import mix_readings
from ..ranking.verdict import Verdict
from ..ranking.weights import READING_PRIORS
from ..util.progress import progress
from .cache import Cache
from .close_calls import finalized
from .coding import in_settings, revised
from .identifiers import with_code
from .linker import Linker
from .result import Link, Trace

_MENTIONS_PER_BATCH = 512
# A composite is tried in many splits, and only each part's best concept counts.
_CANDIDATES_OF_A_PART = 6


def link(
    linker: Linker, documents: Sequence[Sequence[Mention]], threshold: float | None
) -> list[list[Link]]:
    """A link for each mention of each document."""
    with linker.lock:
        traces = chain(*run(linker, documents, linker.cache))
        links = iter(linker.to_links([trace.verdict for trace in traces], threshold))
    return [list(islice(links, len(mentions))) for mentions in documents]


def run(
    linker: Linker,
    documents: Sequence[Sequence[Mention]],
    cache: Cache,
    hidden: Sequence[Hidden] = (),
    is_final: bool = True,
) -> list[list[Trace]]:
    """Link each mention alone, the ambiguous ones again in context, and then all in their document.

    hidden: For training, what each document must not see of the dictionary.
    is_final: Whether the table of usage and the ranker then have the last word.
    """
    views = zip(documents, chain(hidden, repeat(NOTHING_HIDDEN)), strict=False)
    queries = [linker.query(linker.bare(m), unseen) for mentions, unseen in views for m in mentions]
    traces = link_each(linker, queries, cache)

    again = {
        row: trace.query.of(mention)
        for row, (mention, trace) in enumerate(zip(chain(*documents), traces, strict=True))
        if trace.verdict.is_ambiguous and mention != trace.query.mention
    }
    # Where only the readings are ambiguous, the words around change nothing for the literal text.
    literal = {q: queries[row] for row, q in again.items() if not traces[row].literal.is_ambiguous}
    for row, trace in zip(again, link_each(linker, [*again.values()], cache, literal), strict=True):
        traces[row] = trace

    flat = iter(traces)
    grouped = [list(islice(flat, len(mentions))) for mentions in documents]
    grouped = _in_documents(linker, grouped, cache) if linker.decision.reads_document else grouped
    if is_final and linker.decision.weighs_readings:
        flat = iter(finalized(linker, list(chain(*documents)), list(chain(*grouped)), cache))
        grouped = [list(islice(flat, len(mentions))) for mentions in documents]
    return [in_settings(linker, *pair) for pair in zip(documents, grouped, strict=True)]


def link_each(
    linker: Linker,
    queries: Sequence[Query],
    cache: Cache,
    literal: Mapping[Query, Query] | None = None,
) -> list[Trace]:
    """The passes, in order. `literal` has another query to take for a mention's own words."""
    traces, new = cache.traces.recall(queries)
    decision = linker.decision
    batches = list(minibatch(new, _MENTIONS_PER_BATCH))
    for batch in progress(batches, "Linking", "batches") if len(batches) > 1 else batches:
        # Expand: the other texts that a mention may mean.
        readings, unread = cache.readings.recall(batch)
        readings |= cache.readings.keep(unread, (_expand(linker, query) for query in unread))
        own = [literal.get(query, query) for query in batch] if literal else batch
        jobs = [(query, readings[query]) for query in batch if readings[query]]
        variants = [q.about(v.text) for q, found in jobs for r in found for v in r.variants]

        # Generate and score: each text's candidates, with their evidence.
        verdicts, undecided = cache.verdicts.recall([*variants, *own])
        lists, unsearched = cache.lists.recall(undecided)
        generated = generate(linker, unsearched)
        score(linker, generated)
        lists |= cache.lists.keep(unsearched, generated)

        # Decide: a probability for each candidate, and for none of them.
        decided = (revised(linker, q, decision.decide(lists[q])) for q in undecided)
        verdicts |= cache.verdicts.keep(undecided, decided)

        # Mix: one verdict from those on a mention's own words and on its readings.
        mixed = mix_readings(jobs, map(verdicts.__getitem__, variants), linker.context_encoder)
        read = {query: verdict for (query, _), verdict in zip(jobs, mixed, strict=True)}
        parts = [
            (q, as_is, verdicts[as_is], read.get(q)) for q, as_is in zip(batch, own, strict=True)
        ]
        joined = (with_code(p[0], decision.join_readings(*p[2:]), linker.shorthand) for p in parts)
        traces |= cache.traces.keep(
            batch, (Trace(*p, v) for p, v in zip(parts, joined, strict=True))
        )
    return [traces[query] for query in queries]


def _expand(linker: Linker, query: Query) -> list[Reading]:
    if not linker.decision.weighs_readings:
        return []
    return expand(query, linker.shorthand, READING_PRIORS, [c.to_expand for c in linker.coders])


def generate(linker: Linker, queries: Sequence[Query], k: int | None = None) -> list[CandidateList]:
    """The sieve's candidates, with the encoder's evidence on those that are in doubt."""
    lists = linker.generator(queries, k)
    if in_doubt := [item for item in lists if item.candidates and not item.settled]:
        for rescore in linker.rescorers:
            rescore(in_doubt)
    for item in lists if linker.maps_answers else ():
        item.map_answers(linker.as_linked)
    return lists


def score(linker: Linker, lists: Sequence[CandidateList]) -> None:
    """Add the words around, the composites, the features and what the transformers say."""
    if linker.context_encoder:
        read_context(lists, linker.context_encoder)
    if linker.decision.splits_composites:
        add_composites(linker, lists)
    linker.decision.prepare(lists)
    if linker.referee:
        inexact = [item for item in lists if not item.closed]
        second_opinion(inexact, _shortlists(linker, inexact), linker.referee)
    if linker.ranks_mentions and linker.decision.uses_ranker:
        # A training document can be hidden from the dictionary, but not from the ranker.
        rank(linker, [item for item in lists if item.query.hidden is NOTHING_HIDDEN])


def add_composites(linker: Linker, lists: Sequence[CandidateList]) -> None:
    """Link the parts of "breast and ovarian cancer", and list them as one candidate."""
    jobs = [(item, found) for item in lists if (found := splits_to_try(item))]
    parts = [{p: item.query.about(p) for s in found for p in s.parts} for item, found in jobs]
    distinct = list(dict.fromkeys(query for own in parts for query in own.values()))
    part_lists = generate(linker, distinct, _CANDIDATES_OF_A_PART)
    linker.decision.prepare(part_lists)
    verdicts = dict(zip(distinct, map(linker.decision.decide, part_lists), strict=True))
    for (item, found), own in zip(jobs, parts, strict=True):
        add_composite(item, found, {part: verdicts[query] for part, query in own.items()})


def rank(
    linker: Linker, lists: Sequence[CandidateList], injected: Sequence[Answer | None] = ()
) -> None:
    """Let the ranker read each list's contenders, and any answer that is `injected` among them."""
    assert linker.ranker is not None
    sizes = _shortlists(linker, lists)
    for row, gold in enumerate(injected):
        if gold:
            sizes[row] = max(sizes[row], lists[row].inject(gold, linker.ranker.list_size) + 1)
    linker.ranker.rank(lists, sizes)


def _shortlists(linker: Linker, lists: Sequence[CandidateList]) -> list[int]:
    """Put each list's contenders first, and count them."""
    for item in lists:
        linker.decision.shortlist(item)
    return list(map(linker.decision.contenders, lists))


def _in_documents(linker: Linker, documents: list[list[Trace]], cache: Cache) -> list[list[Trace]]:
    """Decide again, knowing what each document's other mentions link to."""
    jobs, spelled = [], {}
    for row, traces in enumerate(documents):
        if len(traces) > 1 and len(distinct := {trace.query: trace for trace in traces}) > 1:
            verdicts = {query.mention: trace.verdict for query, trace in distinct.items()}
            links = DocumentLinks(verdicts, linker.dictionary.terminology)
            jobs.append((row, distinct, links))
            for query in (query for query in distinct if not query.own_names):
                if mention := links.spelled_out(query.mention, linker.knows_short_form):
                    spelled[row, query] = query.of(mention)
    linked = link_each(linker, list(spelled.values()), cache)
    in_full = {key: trace.literal for key, trace in zip(spelled, linked, strict=True)}
    for row, distinct, links in jobs:
        for query, trace in distinct.items():
            if trace.verdict.is_settled and (row, query) not in in_full:
                continue
            evidence = links.evidence(query.mention, trace.verdict, in_full.get((row, query)))
            distinct[query] = Trace(*trace[:4], linker.decision.reconsider(evidence), evidence)
        documents[row] = [distinct[trace.query] for trace in documents[row]]
    return documents


def link_with_gold(
    linker: Linker,
    mentions: Sequence[Mention],
    golds: Sequence[Answer | None],
    threshold: float | None,
) -> list[Link]:
    """An upper bound, not a result: what the ranker would do if no gold were ever missed."""
    if not linker.ranks_mentions:
        raise ConnormError(
            "Injecting the gold measures a ranker of mentions, and this pipeline has none."
        )
    pairs, verdicts = list(zip(mentions, golds, strict=True)), dict[tuple, Verdict]()
    with linker.lock:
        for batch in minibatch(dict.fromkeys(pairs), _MENTIONS_PER_BATCH):
            # With a view of its own, a list is not ranked before it has its gold.
            lists = generate(linker, [linker.query(mention, Hidden()) for mention, _ in batch])
            score(linker, lists)
            if linker.decision.uses_ranker:
                rank(linker, lists, [gold for _, gold in batch])
            verdicts.update(zip(batch, map(linker.decision.decide, lists), strict=True))
        return linker.to_links([verdicts[pair] for pair in pairs], threshold)
