"""The public Python interface, which `eqsat` re-exports."""
