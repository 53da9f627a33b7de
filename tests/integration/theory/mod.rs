//! The talk's formulas against reference values and simulation.
