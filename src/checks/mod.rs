//! The rules of `check` and `run`, and how their outcome is reported. Nothing here changes scratch.
//!
//! `integrity` checks what must always hold of a `selection` of directories: it lists their `blocks`, groups
//! them by executor, and checks where each block lies and that each map output is whole. `assertions` checks
//! the `rules` that the user asked for. Both fill in an `outcome`, which `report`, `junit` and `summary`
//! write out.

pub mod assertions;
mod blocks;
mod checksum;
mod executor;
pub mod files;
mod grouping;
pub mod integrity;
mod junit;
mod listing;
mod map_outputs;
pub mod options;
pub mod outcome;
mod placement;
pub mod report;
pub mod rules;
pub mod selection;
mod shape;
mod shuffle_index;
pub mod summary;
