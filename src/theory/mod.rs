//! The talk's formulas.
