"""How `dedupe` describes a record, which looking a work up by its title shares."""

from webmagic.works.descriptions import DESCRIBING, Description, describe, work_in_cells

__all__ = ["DESCRIBING", "Description", "describe", "work_in_cells"]
