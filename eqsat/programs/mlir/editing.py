"""Chooses which simplified maps go into the module, and puts them there."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from iree.compiler import ir

from eqsat.programs.mlir import maps
from eqsat.programs.mlir.analysis import JOINS, Analysis, Use, operators_in, terms_of
from eqsat.terms import ops
from eqsat.terms.term import Term, const

_VALUES = ("affine.apply", "affine.min", "affine.max")


@dataclass
class Edit:
    """What a map or set could become."""

    use: Use
    structure: Any  # None for a set that is decided
    operands: list[Any]
    size: int
    old_size: int


def edit_of(use: Use, analysis: Analysis) -> Edit:
    """The composed and simplified form of `use`, or `use` as it is where no affine map can hold that."""
    join = JOINS[use.operation.name][use.attribute]
    old_size = operators_in(use.structure, join).total()
    if join is ops.AND and use.sites[0].best.op is ops.CONST:
        return Edit(use, None, [], 0, old_size)
    if not all(site.result or site.accepts(site.term) for site in use.sites):
        return Edit(use, use.structure, use.operands, old_size, old_size)
    # The engine's cheapest term is nearly always MLIR's too.
    choices = dict.fromkeys([tuple(site.best for site in use.sites), tuple(site.term for site in use.sites)])
    written = [
        _written(use, terms, join)
        for terms in choices
        if all(site.accepts(term) for site, term in zip(use.sites, terms, strict=True))
    ]
    structure, operands = min(written, key=lambda pair: operators_in(pair[0], join).total())
    for site, term in zip(use.sites, terms_of(structure, operands, join), strict=True):
        site.result = None if term is site.term else term  # as MLIR holds it, which is what gets checked
    values = [analysis.values[operand] for operand in operands]
    return Edit(use, structure, values, operators_in(structure, join).total(), old_size)


def _written(use: Use, terms: Sequence[Term], join: ops.Op | None) -> tuple[Any, list[Term]]:
    pieces = [piece for site, term in zip(use.sites, terms, strict=True) for piece in site.pieces(term) or ()]
    if join is ops.AND and not pieces:
        pieces = [(const(0), True)]
    writer = maps.Writer([term for term, _ in pieces], use.sites[0].symbols if use.sites else ())
    exprs = [writer.cheapest(term) for term, _ in pieces]
    shape = len(writer.dims), len(writer.symbols)
    if join is ops.AND:
        return ir.IntegerSet.get(*shape, exprs, [is_eq for _, is_eq in pieces]), writer.dims + writer.symbols
    return ir.AffineMap.get(*shape, exprs), writer.dims + writer.symbols


def choose(edits: list[Edit]) -> list[Edit]:
    """Composing frees an affine.apply only if every user does it, so users that share one choose together."""
    producers = {e.use.operation.result: e for e in edits if e.use.operation.name == "affine.apply"}
    leaders: dict[Use, Use] = {}

    def leader(use: Use) -> Use:
        while use in leaders:
            leaders[use] = leaders.get(leaders[use], leaders[use])
            use = leaders[use]
        return use

    for edit in edits:
        for value in edit.use.operands:
            if value in producers and (a := leader(edit.use)) is not (b := leader(producers[value].use)):
                leaders[a] = b
    groups = defaultdict(list)
    for edit in edits:
        groups[leader(edit.use)].append(edit)
    chosen = []
    for group in groups.values():
        plans = [[edit for edit in group if edit.size < edit.old_size], group]
        chosen += min(plans, key=lambda plan: _size_after(group, plan))
    return chosen


def _size_after(group: list[Edit], plan: list[Edit]) -> int:
    planned = {edit.use for edit in plan}
    inside = Counter(value for edit in group for value in edit.use.operands)
    needed, size = set(), 0
    for edit in reversed(group):
        if edit.use.operation.name == "affine.apply":
            value = edit.use.operation.result
            if value not in needed and len(list(value.uses)) == inside[value]:
                continue
        size += edit.size if edit.use in planned else edit.old_size
        needed.update(edit.operands if edit.use in planned else edit.use.operands)
    return size


def apply(uses: list[Use], edits: dict[Use, Edit], changes: Counter[str]) -> list[Use]:
    """Makes the edits that MLIR's verifier allows, and returns their uses. Users go before what they use."""
    by_operation = defaultdict(list)
    for use in uses:
        by_operation[use.operation].append(use)
    done = []
    for operation, own in reversed(list(by_operation.items())):
        planned = [edits[use] for use in own if use in edits]
        if operation.name in _VALUES and next(iter(operation.result.uses), None) is None:
            changes["operations removed"] += 1
            operation.erase()
        elif planned and planned[0].structure is None:
            changes["ifs removed"] += 1
            _inline(operation, 0 if own[0].sites[0].best.value else 1)
            done += own
        elif planned and _rebuild(operation, own, edits, changes):
            done += [edit.use for edit in planned]
    return done


def _inline(conditional: Any, arm: int) -> None:
    for block in conditional.regions[arm].blocks:
        *body, terminator = list(block.operations)
        for inner in body:
            inner.move_before(conditional)
        for result, value in zip(conditional.results, terminator.operands, strict=True):
            result.replace_all_uses_with(value)
    conditional.erase()


def _rebuild(old: Any, uses: list[Use], edits: dict[Use, Edit], changes: Counter[str]) -> bool:
    """The number of an operation's operands is fixed, so a new one takes its place."""
    attributes = {name: old.attributes[name] for name in old.attributes}
    operands = list(old.operands)
    sizes: list[int] = []
    for use in reversed(uses):
        sizes.insert(0, len(edits[use].operands if use in edits else use.operands))
        if edit := edits.get(use):
            wrap = ir.IntegerSetAttr if old.name == "affine.if" else ir.AffineMapAttr
            attributes[use.attribute], operands[use.span] = wrap.get(edit.structure), edit.operands
    if old.name == "affine.for":
        attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([*sizes, len(old.results)])
    if old.name in _VALUES and len(results := attributes["map"].value.results) == 1:
        changes["choices settled"] += old.name != "affine.apply"
        only = results[0].maybe_downcast()
        if isinstance(only, ir.AffineConstantExpr):
            value = ir.IntegerAttr.get(ir.IndexType.get(), only.value)
            return _replace(old, "arith.constant", [], {"value": value})
        if isinstance(only, ir.AffineDimExpr | ir.AffineSymbolExpr) and len(operands) == 1:
            old.result.replace_all_uses_with(operands[0])
            old.erase()
            return True
        if _replace(old, "affine.apply", operands, attributes):
            return True
    return _replace(old, old.name, operands, attributes)


def _replace(old: Any, name: str, operands: list[Any], attributes: dict[str, Any]) -> bool:
    types, place = [result.type for result in old.results], ir.InsertionPoint(old)
    created = ir.Operation.create(
        name, types, operands, attributes, None, len(old.regions), old.location, place
    )
    new = created.operation
    _move_blocks(old, new)
    try:
        new.verify()
    except ir.MLIRError:
        _move_blocks(new, old)
        new.erase()
        return False
    for before, after in zip(old.results, new.results, strict=True):
        before.replace_all_uses_with(after)
    old.erase()
    return True


def _move_blocks(source: Any, destination: Any) -> None:
    for emptied, filled in zip(source.regions, destination.regions, strict=True):
        for block in list(emptied.blocks):
            block.append_to(filled)
