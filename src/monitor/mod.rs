//! Measures a node again and again: the sizes of its directories, their growth, and the free space.

pub mod division;
pub mod growth;
pub mod notices;
pub mod pace;
pub mod sampler;
pub mod trend;
