"""The words and boxes of PRISMA 2020's four templates."""

from __future__ import annotations

from collections.abc import Sequence

from webmagic.review.flow_diagram import Arm, Diagram, Step, counted, lay_out
from webmagic.review.prisma import DATABASES, INCLUDED, OTHER_METHODS, PREVIOUS, TOTAL, Count

_CREDIT = (  # which the templates' licence asks for
    "Adapted from PRISMA 2020: Page MJ et al., BMJ 2021;372:n71, doi:10.1136/bmj.n71. CC BY 4.0."
)
_BOXES = {
    "identified": "Records identified",
    "removed": "Records removed before screening",
    "screened": "Records screened",
    "records excluded": "Records excluded",
    "sought": "Reports sought for retrieval",
    "not retrieved": "Reports not retrieved",
    "assessed": "Reports assessed for eligibility",
    "reports excluded": "Reports excluded",
}
_REMOVALS = {
    "duplicates": "Duplicate records",
    "automation": "Marked as ineligible by automation tools",
    "other reasons": "Removed for other reasons",
}
_ENDS = {
    (PREVIOUS, "studies"): "Studies included in previous version of review",
    (PREVIOUS, "reports"): "Reports of studies included in previous version of review",
    (INCLUDED, "studies"): "{new}studies included in review",
    (INCLUDED, "reports"): "Reports of {new}included studies",
    (TOTAL, "studies"): "Total studies included in review",
    (TOTAL, "reports"): "Reports of total included studies",
}


def prisma_diagram(counts: Sequence[Count]) -> Diagram:
    new = "new " if any(one.arm == PREVIOUS for one in counts) else ""
    lines: dict[tuple[str, str], list[str]] = {}
    for arm, box, detail, n in counts:
        if (arm, box) in _ENDS:
            words = _ENDS[arm, box].format(new=new).capitalize()
            lines.setdefault((arm, ""), []).append(counted(words, n))
        elif n or not (arm == OTHER_METHODS and detail):
            words = _REMOVALS[detail] if box == "removed" and detail else detail or _BOXES[box]
            lines.setdefault((arm, box), []).append(counted(words, n))

    def steps(arm: str) -> list[Step | None]:
        boxes = [lines[arm, box] for box in _BOXES]
        phases = ["Identification", *["Screening"] * 3]
        every: list[Step | None] = list(map(Step, phases, boxes[::2], boxes[1::2]))
        lost = (x.n for x in counts if x.arm == arm and x.box in ("removed", "records excluded"))
        # The template's second arm has no boxes for these. They are drawn if its sums need them.
        if arm == OTHER_METHODS and not any(lost):
            every[:2] = [Step(phases[0], boxes[0], []), None]
        return every

    ends = [Step("Included", lines[arm, ""], []) for arm in (INCLUDED, TOTAL) if (arm, "") in lines]
    heading = f"Identification of {new}studies via"
    arms = [Arm(f"{heading} databases and registers", [*steps(DATABASES), *ends])]
    if (OTHER_METHODS, "identified") in lines:
        arms.append(Arm(f"{heading} other methods", steps(OTHER_METHODS)))
    return lay_out(arms, lines.get((PREVIOUS, ""), []), _CREDIT)
