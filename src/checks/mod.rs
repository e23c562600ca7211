//! The rules of `check` and `run`, and how their outcome is reported. Nothing here changes scratch.
//!
//! `integrity` checks what must always hold of a `selection` of directories: it lists their `blocks`, groups
//! them by executor, and checks where each block lies and that each map output is whole. `assertions` checks
//! the `rules` that the user asked for. Both fill in an `outcome`, which `report`, `junit` and `summary`
//! write out.

pub mod assertions;
pub mod blocks;
pub mod checksum;
pub mod executor;
pub mod executors;
pub mod files;
pub mod integrity;
pub mod junit;
pub mod map_outputs;
pub mod options;
pub mod outcome;
pub mod report;
pub mod rules;
pub mod selection;
pub mod shape;
pub mod shuffle_index;
pub mod summary;
