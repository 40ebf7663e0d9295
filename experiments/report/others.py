"""The sections on whole programs, fixed-point kernels, speed and soundness."""

from __future__ import annotations

import pandas as pd

from experiments.report.page import Page, number, percent, spread


def programs(page: Page) -> None:
    names = ("programs_halide", "programs_scaling", "programs_mlir")
    pipelines, chains, nests = tables = [page.read(name) for name in names]
    if all(table is None for table in tables):
        return
    page.section("Whole programs", "experiments.study_programs", *names)
    if pipelines is not None:
        total = pipelines.sum(numeric_only=True)
        total["min_max_before"] = total["min_before"] + total["max_before"]
        gone = percent(1 - pd.Series([total["min_max_after_without_sharing"] / total["min_max_before"]]))[0]
        page.say(
            f"""On {len(pipelines)} Halide pipelines, `eqsat opt` removes {gone} of the
            {total["min_max_before"]:,.0f} scalar `min` and `max` that Halide leaves, not counting those
            saved by sharing. Z3 confirms {total["confirmed"]:,.0f} of the {total["rewrites"]:,.0f}
            rewrites. It takes {number(total["opt_seconds"] / total["halide_seconds"])} times as long as
            Halide's lowering."""
        )
        page.frame(pipelines, "Each pipeline")
    if chains is not None:
        page.say("On ever longer chains of stencils:")
        page.frame(chains)
    if nests is not None:
        total, fewer = nests.sum(numeric_only=True), nests["eqsat_opt"] - nests["mlir_passes"]
        page.say(
            f"""{len(nests)} MLIR loop nests have {total["input"]:,.0f} operators. MLIR's own passes leave
            {total["mlir_passes"]:,.0f} and `eqsat opt` leaves {total["eqsat_opt"]:,.0f}: fewer on
            {(fewer < 0).sum()} nests, and more on {(fewer > 0).sum()}."""
        )
        page.frame(nests, "Each nest")


def fixed_point(page: Page) -> None:
    if (table := page.read("fixed_point")) is None:
        return
    page.section("Fixed-point kernels", "experiments.study_fixed_point", "fixed_point")
    page.say(
        f"""Each kernel is lifted by eqsat and by Halide, and both results are priced by the generic
        target's table. A round trip lifts a kernel and lowers it again. A batch lifts in
        {number(table["generic_ms_per_kernel"].iloc[0])} ms a kernel."""
    )
    gain = table["halide_cost"] - table["generic_cost"]
    columns = {
        "kernels": 1,
        "cost in": table["input_cost"],
        "Halide's cost": table["halide_cost"],
        "eqsat's cost": table["generic_cost"],
        "eqsat cheaper": gain > 0,
        "eqsat dearer": gain < 0,
        "round trips that agree": table["all_agree"],
        "proved by Z3": table["round_trip_z3"] == "proved",
    }
    forms = (table["variant"] > 0).map({False: "as written", True: "regrouped"}).rename("form")
    page.frame(pd.DataFrame(columns).groupby(forms).sum().reset_index())


def intrinsics(page: Page) -> None:
    if (table := page.read("halide_intrinsics")) is None:
        return
    page.section("Halide's fixed-point patterns", "verify.audit_intrinsics", "halide_intrinsics")
    refuted = table["refuted"] > 0
    undecided = (table["unknown"] > 0) & ~refuted
    page.say(
        f"""Of {len(table)} patterns restated from Halide's intrinsic finder,
        {(~refuted & ~undecided).sum()} are proved at every type, {refuted.sum()} are refuted at some type,
        and {undecided.sum()} are undecided at some type."""
    )
    if refuted.any():
        page.frame(table[refuted][["pattern", "fault", "instance", "counterexample"]], "The refuted patterns")


def speed(page: Page) -> None:
    if (table := page.read("speed")) is None:
        return
    page.section("Every feature's speed", "experiments.speed", "speed")
    page.say(
        """On generated inputs that eqsat has not seen. The large input is ten times the small one. API and
        batch calls are warm, and a command's time includes its start-up."""
    )
    sizes = [
        f"{number(size)} {unit}" if size > 0 else ""
        for size, unit in zip(table["small"], table["unit"], strict=True)
    ]
    page.table(
        {"feature": table["feature"], "way": table["way"], "small input": sizes}
        | {
            f"{size}, ms": spread(*(table[f"{size}_ms{end}"] for end in ("", "_low", "_high")))
            for size in ("small", "large")
        }
        | {"growth": (table["large_ms"] / table["small_ms"]).round(1)},
        labels=3,
    )


def proofs(page: Page) -> None:
    if (table := page.read("rule_proofs")) is None:
        return
    page.section("Proofs of the rules", "verify.prove_library", "rule_proofs")
    counted = table.assign(rules=1, proved=table["status"] == "proved")
    total = counted.sum(numeric_only=True)
    page.say(
        f"""{total["proved"]:.0f} of {len(table)} rules are proved, in {number(total["cpu_seconds"])} s with
        no cache."""
    )
    page.frame(counted.groupby("file")[["rules", "proved", "cpu_seconds"]].sum().reset_index(), "Each file")


# Tables that are shown as they stand: the file, the title, the script, and what to know.
_PLAIN = (
    (
        "mutants",
        "Mutated rules",
        "verify.mutate",
        "Each rule is broken in small ways, and the evaluator judges the verifier. Some mutants are sound.",
    ),
    (
        "fuzz",
        "Fuzzing",
        "verify.fuzz",
        "The public API against the evaluator, and the readers against damaged text. A *small* query has at"
        " most 16 distinct terms, its facts included. Each claim is evaluated at 31 points, and *asked z3*"
        " counts those for which Z3 looked for one more. *Useful* counts the answers that did something.",
    ),
    (
        "fuzz_fixed_point",
        "Fuzzing at fixed widths",
        "verify.fuzz_fixed_point",
        "Lifting, lowering and typed queries against the evaluator.",
    ),
    (
        "halide_audit",
        "Halide's own rules",
        "verify.audit_halide",
        "The rules in Halide's `Simplify_*.cpp`, under Halide's division and under the other two.",
    ),
)
_LONG = 25  # rows


def the_rest(page: Page) -> None:
    """No table in the folder is left out of the report."""
    for name, title, script, text in _PLAIN:
        if (table := page.read(name)) is not None:
            page.section(title, script, name)
            page.say(text)
            page.frame(table, "The table" * (len(table) > _LONG))
    for name in sorted({file.stem for file in page.folder.glob("*.csv")} - page.tables.keys()):
        if (table := page.read(name)) is not None:
            page.blocks += [f"## {name.replace('_', ' ').capitalize()}", f"From [{name}.csv]({name}.csv)."]
            page.frame(table, "The table" * (len(table) > _LONG))


SECTIONS = (programs, fixed_point, speed, proofs, intrinsics, the_rest)
