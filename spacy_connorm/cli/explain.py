import json
import re
from collections.abc import Mapping
from typing import Annotated

import typer

from ..errors import ConnormError
from ..linking.explanation import Explanation, TextReport
from ..linking.explanation import explain as explain_mention
from ..matching.candidates import Answer
from ..mentions import Mention
from ..pipeline.loading import find_normalizer
from ..terminology import Terminology
from .options import ChosenPipeline
from .tables import print_table, printable

_OPTIONS_SHOWN = 5


def explain(
    mention: Annotated[str, typer.Argument(help="The words of one mention.")],
    chosen: ChosenPipeline,
    context: Annotated[str | None, typer.Option(help="A text that the mention stands in.")] = None,
    label: Annotated[str, typer.Option(help="Its entity label, for label_types.")] = "",
) -> None:
    """Show each stage's evidence for a mention, and why the winner won."""
    if not mention.strip():
        raise ConnormError('Give a mention, as in: connorm explain "bad headaches"')
    nlp = chosen.load()
    normalizer = find_normalizer(nlp)
    normalizer.warm_up()
    read = Mention.of(mention, label, normalizer.linker.rules)
    if context is not None:
        doc = nlp.make_doc(context)
        uses = (
            doc.char_span(*use.span(), label) for use in re.finditer(re.escape(mention), context)
        )
        # The last use comes after any definition.
        if not (spans := list(filter(None, uses))[-1:]):
            raise ConnormError("The text of --context must hold the mention, as whole words.")
        [read] = normalizer.mentions(doc, spans)
    _print(explain_mention(normalizer.linker, read, normalizer.threshold), normalizer.terminology)


def _print(explanation: Explanation, terminology: Terminology) -> None:
    mention, modifiers, readings, link, threshold, is_revised = explanation
    if mention.text != mention.written:
        _say(f"The context defines this: {_quoted(mention.written)} is {_quoted(mention.text)}.\n")
    if modifiers:
        _say(f"Beside the concept: {', '.join(f'{m.text} ({m.kind})' for m in modifiers)}.\n")
    for reading in readings:
        _print_reading(reading, terminology)
    if len(readings) > 1 or is_revised:
        title = "With clinicians' usage and the ranker" if is_revised else "All readings together"
        typer.secho(f"{title}\n", bold=True)
        rows = (
            [c["cui"], c["name"], f"{c['score']:.3f}"] for c in link.candidates[:_OPTIONS_SHOWN]
        )
        print_table(["ID", "Concept", "Probability"], rows)
        typer.echo()
    if link.cuis:
        answer = " + ".join(f"{cui} {terminology[cui].name}" for cui in link.cuis)
    elif link.source in ("added", "training") and not link.candidates:
        answer = "CUI-less, as it was corrected or annotated"
    elif not link.candidates:
        answer = "CUI-less, as no concept is a candidate"
    elif link.candidates[0]["score"] < threshold:
        answer = f"CUI-less, as no concept reaches the threshold of {threshold:.2f}"
    else:
        answer = "CUI-less, which is likelier than any concept"
    typer.secho(printable(f"Answer: {answer}. Score {link.score:.2f}."), bold=True)


def _print_reading(reading: TextReport, terminology: Terminology) -> None:
    def title(answer: Answer | None) -> str:
        names = " + ".join(map(terminology.preferred_name, answer or ()))
        return names or ("none of these" if answer is None else "CUI-less")

    def ids(answer: Answer) -> str:
        return "|".join(terminology.ids[row] for row in answer) or "NIL"

    how = "As written" if reading.prior is None else f"Read as (prior {reading.prior:.2f})"
    typer.secho(printable(f"{how}: {_quoted(reading.text)}") + "\n", bold=True)
    rows: list[list[object]] = []
    for stage, count, matches, decisive in reading.stages:
        head = [f"{stage} (decisive)" if decisive else stage, count]
        found = [[name.text, ids(name.answer), _measures(evidence)] for name, evidence in matches]
        rows += [[*(["", ""] if at else head), *row] for at, row in enumerate(found or [[""] * 3])]
    if not rows:
        _say("It is not searched: it has no letters or digits, or is too long.\n")
        return
    print_table(["Stage", "Found", "Best names", "ID", "Evidence"], rows)
    typer.echo()
    if reading.contradicted:
        _say(f"Dropped for saying otherwise: {'; '.join(n.text for n in reading.contradicted)}\n")
    if not reading.verdict.options:
        return
    evidence = {candidate.answer: candidate.evidence for candidate in reading.item.candidates}
    rows = [
        [ids(o.answer), title(o.answer), f"{o.probability:.3f}", _models(evidence[o.answer])]
        for o in reading.verdict.options[:_OPTIONS_SHOWN]
    ]
    rows.append(["", title(None), f"{reading.verdict.unlisted:.3f}", ""])
    print_table(["ID", "Concept", "Probability", "Models"], rows)
    typer.echo()
    if reading.reasons:
        _say("Why {} leads {}:\n".format(*(_quoted(title(rival)) for rival in reading.rivals)))
        rows = [[kind, f"{gain:+.2f}"] for kind, gain in reading.reasons.items()]
        print_table(["Evidence", "Log-odds"], rows)
        typer.echo()


def _models(evidence: Mapping[str, float]) -> str:
    return _measures({k: evidence[k] for k in ("encoder", "context", "ranker") if k in evidence})


def _measures(evidence: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {value:.2f}" for name, value in evidence.items() if value)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _say(line: str) -> None:
    typer.echo(printable(line) + "\n" * line.endswith("\n"))
