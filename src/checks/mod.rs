//! The rules of `check` and `run`, and how their outcome is reported. It only reads.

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
