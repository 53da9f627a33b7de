//! Sums of ridge functions: Algorithms 3, 4 and 5.

mod ascent;
mod hard;
mod hessians;
mod preset;
mod profiles;
