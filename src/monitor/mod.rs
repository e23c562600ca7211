//! Measures a node again and again: the sizes of its directories, their growth, and the free space.
//!
//! `sampler` takes the measurements. It feeds `growth` for the directories, in the parts that `division`
//! defines, and `trend` for the filesystems. `pace` limits how often that is done. `notices` subscribes to
//! the kernel's notices for `watch`, and `history` makes the lines that it keeps.

pub mod division;
pub mod growth;
pub mod history;
pub mod notices;
pub mod pace;
pub mod sampler;
pub mod trend;
