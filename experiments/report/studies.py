"""A section for each study of the simplifier. A study whose table is missing has none."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.measure import KINDS
from experiments.report.page import Page, number, out_of, per_case, percent, spread


def _by_corpus(table: pd.DataFrame) -> pd.DataFrame:
    """Each corpus's rows together, and otherwise in the same order."""
    return table.iloc[pd.factorize(table["corpus"])[0].argsort(kind="stable")]


def headline(page: Page) -> None:
    if (table := page.read("headline")) is None:
        return
    page.section("Strength and time beside Z3", "experiments.study_headline", "headline")
    page.say(
        f"""eqsat runs at default settings, from text to text, on a whole file in one call. Its time is the
        median of {table["repeats"].max()} new processes, start-up aside. Z3's time is the solver's alone,
        with one solver reused: for a goal, to decide it; for an expression, to decide each comparison and
        the side of each `min` and `max`. So Z3 has no work where an expression has only sums, products and
        divisions. A case that takes Z3 over 0.5 s is left out of its mean. Every answer is checked, by Z3
        or against the case's known truth; *unchecked* counts those on which Z3 gave up."""
    )
    for rows in table[table["goals"] < table["cases"]], table[table["goals"] > 0]:
        if rows.empty:
            continue
        strength = {
            "operators in": rows["ops_in"],
            "out": rows["ops_out"],
            "removed": percent(1 - rows["ops_out"] / rows["ops_in"]),
            "best known reached": out_of(rows["reached_best"], rows["with_best"]),
        }
        goals = {
            "decided": out_of(rows["decided"], rows["decidable"]),
            "shown contingent": out_of(rows["shown_contingent"], rows["contingent"]),
        }
        failed = rows["timeout"] + rows["error"]
        page.table(
            {"corpus": rows["corpus"], "cases": rows["cases"]}
            | (goals if rows["goals"].all() else strength)
            | {"wrong": rows["wrong"], "unchecked": rows["unchecked"]}
            | ({"failed": failed} if failed.any() else {})
            | {
                "eqsat ms/case": spread(rows["ms"], rows["ms_low"], rows["ms_high"]),
                "Z3 ms/case": rows["z3_ms"],
            }
            | {"left out": rows["z3_left_out"], "eqsat / Z3": (rows["ms"] / rows["z3_ms"]).round(2)}
        )


def peers(page: Page) -> None:
    if (everyone := page.read("peers")) is None:
        return
    page.section("Beside other simplifiers", "experiments.study_peers", "peers")
    table = everyone[everyone["present"]]
    versions = table.groupby("engine", sort=False)["version"].first()
    absent = ", ".join(everyone["engine"][~everyone["present"]])
    page.say(
        f"""Versions: {"; ".join(f"{name} {version}" for name, version in versions.items())}.
        {f"Absent, and so not measured: {absent}." if absent else ""} A peer's time is its own work alone,
        and eqsat's includes reading and printing. Where a peer's answer is larger than the input, is wrong
        or is missing, the input counts. The slow peers get an evenly spaced sample of each file, so each
        row gives eqsat's figure on the same cases, and the plots use that sample for all. *Ahead* counts
        the cases on which the peer beats eqsat. A peer's run is used again until its cases or its code
        change."""
    )
    page.picture("strength_against_time", "Strength against CPU time for every engine, on each corpus")
    page.picture("strength_against_time_more", "The same on the other case files")
    page.picture("goals_against_time", "Goals decided against CPU time")
    table = _by_corpus(table)
    for rows in table[table["goals"] < table["cases"]], table[table["goals"] > 0]:
        if rows.empty:
            continue
        names = {"ops_in": "operators in", "ops_out": "left", "eqsat_ops_out": "eqsat leaves"}
        if rows["goals"].all():
            names = {"decidable": "decidable", "decided": "decided", "eqsat_decided": "eqsat decides"}
        faults = [name for name in ("unchecked", "unsupported", "timeout", "error") if rows[name].any()]
        page.table(
            {name: rows[name] for name in ("corpus", "engine", "cases")}
            | {title: rows[name] for name, title in names.items()}
            | {
                "ahead": rows["ahead_of_eqsat"],
                "ms/case": per_case(rows, rows["cases"] - rows["unsupported"]),
            }
            | {name: rows[name] for name in ("wrong", *faults)},
            labels=2,
        )


def facts(page: Page) -> None:
    if (table := page.read("facts")) is None:
        return
    page.section(
        "Facts on against facts off", "experiments.study_facts", "facts", "facts_phases", "facts_lowering"
    )
    page.say(
        """Each app is a batch of its own, as it would be in a compiler. The CSV files have a row for each
        app."""
    )
    counted = table.assign(apps=1, unchanged=table["changed"] == 0)
    totals = _by_corpus(counted.groupby(["corpus", "arm"], sort=False).sum(numeric_only=True).reset_index())
    page.table(
        {
            "corpus": totals["corpus"],
            "arm": totals["arm"],
            "apps unchanged": out_of(totals["unchanged"], totals["apps"]),
        }
        | {"ms/case": per_case(totals), "all operators": percent(totals["ops_out"] / totals["ops_in"] - 1)}
        | {kind: percent(totals[f"{kind}_out"] / totals[f"{kind}_in"] - 1) for kind in KINDS},
        labels=2,
    )
    page.picture("operators_by_app", "Operators removed from each app, with and without facts")
    page.picture("time_by_app", "CPU time per case for each app, with and without facts")
    if (phases := page.read("facts_phases")) is not None:
        page.say("The share of the time in each phase, from one more run under the profiler:")
        seconds = phases.pivot_table("seconds", ["corpus", "arm"], "phase", "sum", sort=False).fillna(0)
        page.frame(_by_corpus(seconds.div(seconds.sum(axis=1), axis=0).map("{:.0%}".format).reset_index()))
    if (whole := page.read("facts_lowering")) is not None:
        page.say(
            """Every expression of the Halide pipelines, not only the bundled sample, against the time that
            Halide takes to lower them. Each case is read from text with its own facts, which `eqsat opt`
            does not need."""
        )
        arms = (
            whole.assign(apps=1, any=whole["changed"] > 0).groupby("arm", sort=False).sum(numeric_only=True)
        )
        page.table(
            {
                "arm": arms.index,
                "cases": arms["cases"],
                "pipelines changed": out_of(arms["any"], arms["apps"]),
            }
            | {"operators in": arms["ops_in"], "out": arms["ops_out"], "eqsat s": arms["seconds"]}
            | {
                "lowering s": arms["lowering_seconds"],
                "eqsat / lowering": percent(arms["seconds"] / arms["lowering_seconds"]),
            }
        )


def effort(page: Page) -> None:
    if (table := page.read("effort")) is None:
        return
    page.section("Saturation, greedy rewriting and effort", "experiments.study_effort", "effort")
    page.say(
        f"""On up to {table["cases"].max():,} evenly spaced cases of each file. Greedy rewriting has the
        same rules, and keeps only the cheapest term after each round."""
    )
    page.picture("effort", "Strength and CPU time at each level of effort")
    totals = table.groupby(["effort", "strategy"]).sum(numeric_only=True).reset_index()
    page.table(
        {
            "effort": totals["effort"],
            "strategy": totals["strategy"],
            "operators left": out_of(totals["ops_out"], totals["ops_in"]),
        }
        | {"goals decided": out_of(totals["decided"], totals["decidable"]), "ms/case": per_case(totals)}
        | {"failed": totals["timeout"] + totals["error"]},
        labels=2,
    )


def ablation(page: Page) -> None:
    table, rules = page.read("ablation"), page.read("rule_profile")
    if table is None or rules is None:
        return
    page.section("What each rule file buys", "experiments.study_ablation", "ablation", "rule_profile")
    matched = (rules["matches"] > 0).sum()
    page.say(
        f"""On up to {table["cases"].max():,} evenly spaced cases of each file, with one rule file left out
        at a time. {matched} of the {len(rules)} integer rules match on these cases. A firing is a match of
        a rewrite whose guard held; a lemma has matches alone."""
    )
    page.picture("ablation", "The effect of leaving out each rule file")
    totals = table.groupby("without", sort=False).sum(numeric_only=True)
    page.table(
        {"left out": totals.index, "operators left": totals["ops_out"], "goals decided": totals["decided"]}
        | {"ms/case": per_case(totals), "failed": totals["timeout"] + totals["error"]}
    )
    dearest = rules.head(15).assign(ms=1000 * rules["seconds"])
    page.frame(dearest[["rule", "file", "matches", "firings", "ms"]], "The rules that take the most time")


def extraction(page: Page) -> None:
    if (table := page.read("extraction")) is None:
        return
    page.section("Extraction", "experiments.study_extraction", "extraction")
    page.say(
        f"""On up to {table["cases"].max():,} evenly spaced cases of each file. The tree cost pays for a
        term each time that it is written, and the DAG cost pays once. *Dearer* counts the cases whose DAG
        cost is above that of `exact`."""
    )
    totals = table.groupby(["cost", "extraction"], sort=False).sum(numeric_only=True).reset_index()
    page.table(
        {"cost model": totals["cost"], "extraction": totals["extraction"]}
        | {"tree cost in": totals["cost_in"], "tree cost out": totals["cost_out"]}
        | {"DAG cost in": totals["dag_cost_in"], "DAG cost out": totals["dag_cost_out"]}
        | {"dearer": out_of(totals["dearer_than_exact"], totals["cases"]), "ms/case": per_case(totals)}
        | {"failed": totals["timeout"] + totals["error"]},
        labels=2,
    )


def scaling(page: Page) -> None:
    if (table := page.read("scaling")) is None:
        return
    page.section("Scaling", "experiments.study_scaling", "scaling")
    page.say(
        """On generated index expressions, with a new process for each point. The time includes reading the
        scope's facts once. Related facts are connected to the expression through shared variables."""
    )
    page.picture("scaling", "CPU time and peak memory against expression size, scope size and corpus size")
    page.table(
        {"what grows": table["axis"], "series": table["series"], "size": table["size"]}
        | {"ms/case": spread(table["ms"], table["ms_low"], table["ms_high"]), "peak MB": table["peak_mb"]}
        | {"out of budget": out_of(table["out_of_budget"], table["cases"])},
        labels=2,
        folded="The figures",
    )


def calls(page: Page) -> None:
    if (table := page.read("calls")) is None:
        return
    page.section(
        "Single calls, large scopes and respelled input", "experiments.study_calls", "calls", "respelling"
    )
    page.table({"figure": table["figure"], "ms": spread(table["ms"], table["ms_low"], table["ms_high"])})
    ratio = number(table["ms"].iloc[-1] / table["ms"].iloc[-2])
    page.say(
        f"""The single call's range is its quartiles. With the unrelated facts, read from text, the queries
        take {ratio} times as long."""
    )
    if (spelled := page.read("respelling")) is not None:
        page.say(
            """The cases whose result costs more or less once operands are permuted, sums regrouped and
            variables renamed:"""
        )
        changed = percent((spelled["dearer"] + spelled["cheaper"]) / spelled["cases"])
        page.table(
            {name: spelled[name] for name in ("corpus", "cases", "dearer", "cheaper")} | {"changed": changed}
        )


SECTIONS = (headline, peers, facts, effort, ablation, extraction, scaling, calls)
