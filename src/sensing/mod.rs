//! The sensing matrix Phi.
