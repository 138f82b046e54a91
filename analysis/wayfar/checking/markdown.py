"""A check's results as Markdown, for a pull request. Failures come first, and passes are folded."""

import re
from collections.abc import Iterator, Sequence

from wayfar.checking.plain import Together, near_text, tally, together_lines
from wayfar.checking.results import Result
from wayfar.gates import number
from wayfar.report.text import printable

OPENING = "<!-- wayfar check -->"
# Markup, HTML, mentions, references, emoji and addresses. An underscore inside a word does nothing.
_ACTIVE = re.compile(r"[\\`*\[\]<>&|~#@$!:]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def _text(text: str) -> str:
    # GitHub finds mentions and links after it has read escapes, so an invisible joiner breaks them up.
    return _ACTIVE.sub(lambda found: f"\\{found[0]}" + "&#8288;" * (found[0] in "@#:."), printable(text))


def _case_lines(result: Result) -> Iterator[str]:
    yield f"### {_text(result.name)}: {'failed' if result.failures else 'passed'}\n"
    yield "| Gate | Result | Value | Baseline | Change | Expected |"
    yield "| --- | --- | ---: | ---: | ---: | --- |"
    for finding in result.findings:
        verdict, before = finding.verdict, "" if finding.before is None else number(finding.before)
        cells = _text(verdict.metric), "pass" if verdict.passed else "**FAIL**", number(verdict.value)
        yield f"| {' | '.join([*cells, before, finding.change, verdict.expected])} |"
    yield ""
    for finding in result.failures:
        yield from (f"- **{_text(finding.verdict.metric)}**: {_text(line)}" for line in finding.details)
    yield from (f"- {_text(line)}" for line in (near_text(result), *result.notes) if line)
    yield ""


def markdown_text(results: Sequence[Result], together: Together) -> str:
    lines = [OPENING, f"## wayfar check: {tally(results)}\n"]
    lines += [f"{_text(line)}.\n" for line in together_lines(together)]
    lines += [line for result in results if result.failures for line in _case_lines(result)]
    if passes := [line for result in results if not result.failures for line in _case_lines(result)]:
        lines += ["<details><summary>Cases that passed</summary>\n", *passes, "</details>\n"]
    return "\n".join(lines)
