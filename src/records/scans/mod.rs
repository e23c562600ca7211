//! The JSON of `scan`. `scan` is the format as it is written, and `reader` reads it back for `report`.

pub mod reader;
pub mod scan;
