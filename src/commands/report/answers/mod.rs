//! The JSON output of `report`. `fleet` is the whole, with what scans and journals say. `history` is what `watch`
//! recorded, and `coverage` what the figures rest on.

pub mod coverage;
pub mod fleet;
pub mod history;
