//! The JSON of `scan`, which `report` reads back.

pub mod scan;
