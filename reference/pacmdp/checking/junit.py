"""Results as JUnit XML, which most CI systems display."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

# XML 1.0 has no way to write these, even escaped.
_UNWRITABLE = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class JUnitCase:
    """One test. It passed unless it has a `failure` or `skipped` message."""

    name: str
    failure: str | None = None
    skipped: str | None = None
    details: str = ""
    seconds: float = 0.0


def junit_xml(suite_name: str, cases: Sequence[JUnitCase]) -> str:
    root = Element("testsuites")
    suite = SubElement(
        root,
        "testsuite",
        name=suite_name,
        tests=str(len(cases)),
        failures=str(sum(case.failure is not None for case in cases)),
        errors="0",
        skipped=str(sum(case.failure is None and case.skipped is not None for case in cases)),
        time=f"{sum(case.seconds for case in cases):.3f}",
    )
    for case in cases:
        element = SubElement(suite, "testcase", classname=suite_name, name=case.name, time=f"{case.seconds:.3f}")
        if case.failure is not None:
            SubElement(element, "failure", message=case.failure).text = case.details
        elif case.skipped is not None:
            SubElement(element, "skipped", message=case.skipped)
        elif case.details:
            SubElement(element, "system-out").text = case.details
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + _UNWRITABLE.sub("\ufffd", tostring(root, "unicode")) + "\n"
