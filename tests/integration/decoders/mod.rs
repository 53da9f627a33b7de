//! The sensing matrices and decoders, used alone.
