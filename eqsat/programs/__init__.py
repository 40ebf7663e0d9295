"""Whole programs: the facts that their structure gives, and what those facts remove."""

from eqsat.programs.api import harvest, optimise, regions
from eqsat.programs.footprint import Access, Interval, Region, access_regions
from eqsat.programs.report import Optimised

__all__ = ["Access", "Interval", "Optimised", "Region", "access_regions", "harvest", "optimise", "regions"]
