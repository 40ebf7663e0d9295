"""The affine operations of an MLIR module, through MLIR's own bindings."""
