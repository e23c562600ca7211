//! Time-outs. Any call on a path may hang in the kernel, and the thread that makes it cannot be called back.
//!
//! So work runs on other threads, which a [`supervisor`] waits for and can leave behind. There are two ways in:
//!
//! - [`jobs`] runs work on many files. A job shows with its [`pulse`] that it is alive.
//! - [`helper`] makes one call, for a thread that nobody supervises.
//!
//! Both reach files through [`stuck::watched`], which notes in [`calls`] what each thread waits on. When
//! [`waiting`] finds that work has been silent for longer than its [`patience`], [`stuck`] finds the device or
//! the name that hangs, and fails every later call on it at once.

pub mod calls;
pub mod helper;
mod jobs;
pub mod patience;
pub mod pulse;
pub mod stuck;
pub mod supervisor;
mod waiting;
