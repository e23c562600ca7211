//! The JSON of `scan`, which `report` reads back.

pub mod reader;
pub mod scan;
