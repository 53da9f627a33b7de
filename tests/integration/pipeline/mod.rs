//! Fixed designs, end to end.

mod bad_input;
mod domains;
mod presets;
mod stages;
