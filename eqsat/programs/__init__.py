"""Whole programs: the facts that their structure gives, and what those facts remove."""
