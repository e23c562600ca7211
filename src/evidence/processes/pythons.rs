//! Finds the live Python processes.

use super::handles::file_name;
use crate::host::Process;
use crate::model::{Python, Time};
use std::collections::HashMap;

/// Whether a process runs Python. A script gives the process its own name, so what is mapped counts too.
fn is_python(process: &Process) -> bool {
    let is_its_name = |name: &[u8]| {
        let starts: [&[u8]; 5] = [b"python", b"ipython", b"libpython", b"pypy", b"libpypy"];
        starts.iter().any(|start| name.starts_with(start))
    };
    let mapped = process.mappings.iter().map(|(_, path)| file_name(path));
    let names = [process.command.as_bytes(), process.program().as_bytes()];
    !process.is_jvm && names.into_iter().chain(mapped).any(is_its_name)
}

pub fn all(live: &[Process], boot: Time) -> Vec<Python> {
    let pythons = Vec::from_iter(live.iter().filter(|process| is_python(process)));
    let parents = HashMap::<_, _>::from_iter(pythons.iter().map(|it| (it.id.pid, it.parent)));
    let describe = |process: &&Process| Python {
        id: process.id,
        started: (boot.plus(process.id.started)).min(process.looked_up_at.unwrap_or(Time::MAX)),
        uids: process.uids.clone(),
        ancestors: [process.parent]
            .into_iter()
            .chain(parents.get(&process.parent).copied())
            .collect(),
    };
    pythons.iter().map(describe).collect()
}
