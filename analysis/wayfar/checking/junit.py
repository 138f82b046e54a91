"""A check's results as JUnit XML: a suite for each case, and a test for each gate."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from wayfar.checking.plain import near_text
from wayfar.checking.results import Result
from wayfar.report.text import printable

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
OPENING = f'{_DECLARATION}<testsuites name="wayfar check"'


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        element.set(attribute, str(len([*element.iter(tag)])))


def junit_text(results: Sequence[Result]) -> str:
    root = Element("testsuites", name="wayfar check")
    for result in results:
        name = printable(result.name)
        suite = SubElement(root, "testsuite", name=name)
        for finding in result.findings:
            test = SubElement(suite, "testcase", classname=name, name=printable(finding.verdict.metric))
            if not finding.verdict.passed:
                failure = SubElement(test, "failure", message=printable(finding.headline))
                failure.text = "\n".join(map(printable, [finding.headline, *finding.details]))
        lines = filter(None, [near_text(result), *result.notes])
        SubElement(suite, "system-out").text = "\n".join(map(printable, lines))
        _count(suite)
    _count(root)
    indent(root)
    return f"{_DECLARATION}{tostring(root, encoding='unicode')}\n"
