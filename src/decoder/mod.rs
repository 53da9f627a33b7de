//! Sparse decoders.
