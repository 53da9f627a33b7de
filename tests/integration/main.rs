//! All integration tests, in one binary because linking is slow.

mod decoders;
mod sums;
mod theory;
