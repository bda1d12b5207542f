"""`search` and `judge`."""

from __future__ import annotations

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter
from rich.text import Text

from ripplecast.cli.app import MODELS, QUESTIONS, BatchInput, ModelName, app, run
from ripplecast.cli.terminal import cell, clean, deliver, emit, footnotes, note, say, wrote
from ripplecast.errors import InputError

Words = Annotated[str, Parameter(help='Words, "phrases", #hashtags and @mentions, in Chinese or English.')]
_PROMPT = "0 not relevant, 1 relevant, 2 highly relevant, Enter skips, q quits:"


@Parameter(name="*")
@dataclass(frozen=True)
class Filters:
    """Which posts are searched.

    Parameters
    ----------
    at
        No post later than this time. One with no zone is UTC.
    since
        No post earlier than this time.
    author
        Only this user's posts: an id or a name.
    lang
        Only this language, such as zh or en.
    links
        Only posts with a link, or only those without.
    """

    at: str | None = None
    since: str | None = None
    author: str | None = None
    lang: str | None = None
    links: Annotated[bool | None, Parameter(negative="--no-links")] = None


_UNFILTERED = Filters()


@app.command(group=QUESTIONS, sort_key=3)
def search(
    *query: Words,
    top: int = 10,
    model: ModelName = "auto",
    filters: Filters = _UNFILTERED,
    recency: str | None = None,
    fold: Annotated[bool, Parameter(negative="--no-fold")] = True,
    why: bool = False,
    input: BatchInput = None,
    output: Path | None = None,
    candidates: Path | None = None,
) -> None:
    """Which posts matter for this query?

    Parameters
    ----------
    top
        How many results.
    recency
        Let old posts sink, with this half-life, such as 6h.
    fold
        Show reposts and near-copies as one result.
    why
        Say why each post ranks where it does.
    output
        Write the results here: .csv, .tsv, .xlsx, .jsonl, .parquet or, for a batch, a TREC .run.
    candidates
        A TREC run, whose posts a batch reorders.
    """
    if bool(query) == bool(input):
        raise InputError("Give a query, such as `ripplecast search water shortages`, or else a batch with --input.")
    if input:
        if filters != _UNFILTERED or recency or why:
            raise InputError("Filters, --recency and --why are for one query. A batch takes each row's `at`.")
        return _batch(input, output, model, top, candidates)
    if candidates:
        raise InputError("--candidates names its queries by id, so it needs --input.")
    found = run.store.search(" ".join(query), top, model=model, recency=recency, fold=fold, why=why, **asdict(filters))
    if output:
        return deliver(found, output)
    emit(found)
    for hit in found.iter_rows(named=True):
        for line in describe(hit):
            say(line)
    if found.is_empty():
        say("No post matches. Try fewer filters or other words.")
    return footnotes(found)


@app.command(group=MODELS, sort_key=3)
def judge(*query: Words, top: int = 10, model: ModelName = "auto", at: str | None = None) -> None:
    """Grade a query's results at the terminal, for `train search` to learn from.

    Parameters
    ----------
    top
        How many posts to offer. Those already judged are passed over.
    at
        No post later than this time.
    """
    if not (text := " ".join(query).strip()) or top < 1:
        raise InputError("Give the query to judge, such as `ripplecast judge water shortages`, and a --top above 0.")
    done = run.store.judgments(text, at=at)["post_id"]
    found = run.store.search(text, top + len(done), model=model, at=at)
    offered, kept = found.filter(~found["post_id"].is_in(done.implode())).head(top), 0
    for hit in offered.iter_rows(named=True):
        for line in describe(hit):
            note(line.plain) if run.json else say(line)
        if (answer := _ask()) == "q":
            break
        if answer:
            run.store.judge(text, hit["post_id"], int(answer), at=at)
            kept += 1
    emit({"query": text, "judged": kept})
    if offered.is_empty():
        say("No post that matches is left to judge.")
    else:
        say(f"Kept {kept} of {offered.height} judgments. To learn from them: ripplecast train search")


def describe(hit: dict[str, Any]) -> list[Text]:
    """A result as lines, with its matched words marked."""
    facts = [hit["post_id"], hit["author"] or hit["author_id"], hit["created_at"]]
    if hit["folded"]:
        facts.append(f"+{hit['folded']:,} reposts and copies")
    if hit["matched"] and not sys.stdout.isatty():
        facts.append("matched: " + ", ".join(hit["matched"]))
    body = Text(clean(hit["text"] or "").replace("\n", " "))
    for span in hit["spans"]:
        body.stylize("bold yellow", span["start"], span["end"])
    told = (f"{'+' if reason['effect'] > 0 else '-'} {reason['text']}" for reason in hit.get("reasons", ()))
    return [
        Text(f"{hit['rank']:>3}. ") + body,
        *(Text(f"     {line}", "dim") for line in ("  ".join(cell(fact) for fact in facts if fact), *told)),
    ]


def _ask() -> str:
    while True:
        note(_PROMPT)
        answer = (sys.stdin.readline() or "q").strip().lower()
        if answer in ("0", "1", "2", "", "q"):
            return answer


def _batch(queries: Path, output: Path | None, model: str, top: int, candidates: Path | None) -> None:
    from ripplecast.questions.search import trec
    from ripplecast.tables.files import check_suffix

    as_run = output is not None and output.suffix.lower() == ".run"
    if output and not as_run:
        check_suffix(output)
    answers = run.store.batch("search", trec.read_queries_table(queries), model, top, candidates=candidates)
    if not (output and as_run):
        return deliver(answers, output)
    trec.write_run(answers, output, model)
    return wrote(output, answers.height)
