//! What a Kubernetes node has on its disks and in its mounts. The API server is never asked.
//!
//! `kubelet` reads that daemon's settings, `pods` lists the pods and their logs, and `containers` works out
//! from a mount table which pod a process is in.

pub mod containers;
pub mod kubelet;
mod pods;

pub use pods::{PodListing, name_of_pod};
