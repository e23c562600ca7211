//! How much of a plan `--until-free` needs, and who holds the rest if the plan is not enough.

use super::action::Action;
use crate::fs::Space;
use crate::model::Verdict;
use crate::records::journal::line::{Operation, Outcome};
use crate::study::Judged;
use crate::study::goal::{Goal, SpaceAmount};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

/// A filesystem on which `--until-free` is not reached.
#[derive(Debug)]
pub struct Shortfall {
    pub mount_point: PathBuf,
    pub wanted: SpaceAmount,
    pub free: SpaceAmount,
    /// Who holds the scratch that stays, biggest first.
    pub holders: Vec<SpaceHolder>,
}

/// The bytes that one application or process keeps on a filesystem, under one verdict.
#[derive(Debug, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpaceHolder {
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    /// Set only for a live process that names no application.
    pub pid: Option<u32>,
    pub verdict: Verdict,
    pub bytes: u64,
}

/// Returns the filesystems that miss `goal` even after `actions`. It walks what stays on them, to say who
/// holds it.
pub fn find(goal: Goal, study: &mut Judged, actions: &[Action]) -> Vec<Shortfall> {
    let inventory = &study.inventory;
    let devices: BTreeSet<_> = inventory
        .roots
        .iter()
        .map(|root| root.anchor.1.dev)
        .collect();
    let (mut short, mut gone) = (BTreeMap::new(), vec![false; inventory.entries.len()]);
    for action in actions
        .iter()
        .filter(|action| matches!(action.outcome, Outcome::Planned | Outcome::Done))
    {
        gone[inventory.subtree(action.entry)].fill(action.operation == Operation::Delete);
    }
    for (device, filesystem) in inventory
        .filesystems
        .iter()
        .filter(|(device, _)| devices.contains(device))
    {
        let here = actions
            .iter()
            .filter(|action| inventory.entries[action.entry].id.dev == *device);
        let planned = here
            .filter(|action| action.outcome == Outcome::Planned)
            .fold(SpaceAmount::default(), |sum, action| {
                sum.plus(action.freed_space())
            });
        let asked = study
            .round
            .supervisor
            .call_on(&filesystem.probe, |probe| Ok(Space::of(probe)?));
        let Ok(space) = asked else { continue };
        let (wanted, free) = (
            goal.wanted_of(space),
            SpaceAmount::free_in(space).plus(planned),
        );
        if !free.covers(wanted) {
            let mount_point = filesystem.mount_point.clone();
            short.insert(
                *device,
                Shortfall {
                    mount_point,
                    wanted,
                    free,
                    holders: Vec::new(),
                },
            );
        }
    }
    let stays = inventory
        .entries
        .iter()
        .zip(gone)
        .map(|(entry, gone)| !gone && short.contains_key(&entry.id.dev));
    let stays: Vec<_> = stays.collect();
    study.walk_more(|index| stays[index]);
    let mut held: BTreeMap<_, u64> = BTreeMap::new();
    for (index, (entry, judgement)) in study.rows().enumerate().filter(|(index, _)| stays[*index]) {
        let pid = judgement
            .pid
            .filter(|_| study.owners.of(index).app_id.is_none());
        let key = (
            entry.id.dev,
            study.owners.positions[index],
            pid,
            judgement.verdict,
        );
        *held.entry(key).or_default() += entry.own().bytes;
    }
    for ((device, owner, pid, verdict), bytes) in held.into_iter().filter(|(_, bytes)| *bytes > 0) {
        let owner = &study.owners.all[owner];
        short.entry(device).and_modify(|short| {
            short.holders.push(SpaceHolder {
                app_id: owner.app_id.as_deref().map(Into::into),
                app_name: owner.label.name.as_deref().map(Into::into),
                submitter: owner.label.submitter.as_deref().map(Into::into),
                pid,
                verdict,
                bytes,
            })
        });
    }
    short.values_mut().for_each(|short| {
        short
            .holders
            .sort_by_key(|holder| std::cmp::Reverse(holder.bytes))
    });
    short.into_values().collect()
}

/// The part of a plan that a run would need, if nobody wrote meanwhile.
pub fn enough_of(mut actions: Vec<Action>, study: &Judged, goal: Option<Goal>) -> Vec<Action> {
    let Some(goal) = goal else { return actions };
    let filesystems = study.inventory.filesystems.iter();
    let mut missing: HashMap<_, _> = filesystems
        .map(|(device, fs)| {
            (
                *device,
                goal.wanted_of(fs.space)
                    .minus(SpaceAmount::free_in(fs.space)),
            )
        })
        .collect();
    actions.retain(|action| {
        let missing = missing
            .entry(study.inventory.entries[action.entry].id.dev)
            .or_default();
        std::mem::replace(missing, missing.minus(action.freed_space())) != SpaceAmount::default()
    });
    actions
}
