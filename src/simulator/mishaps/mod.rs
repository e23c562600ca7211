//! What goes wrong on a node: the things that have made a cleaner delete live data.

pub mod clusters;
pub mod drivers;
pub mod wanted;

use super::world::{AnswerMode, ProcessHiding, World};

/// Decides how well the managers answer, and how much of the host can be seen.
pub fn last_of_all(world: &mut World) {
    for cluster in 0..world.clusters.len() {
        let ways = [
            AnswerMode::Fully,
            AnswerMode::Fully,
            AnswerMode::Forgetfully,
            AnswerMode::Forgetfully,
            AnswerMode::InPart,
            AnswerMode::Recovering,
            AnswerMode::Never,
        ];
        world.clusters[cluster].answers = world.pick(&ways).unwrap_or(AnswerMode::Fully);
        world.clusters[cluster].is_given &= world.chance(80);
    }
    if world.chance(30) {
        let is_partial = world.chance(60);
        world.command_omits = Some(
            (0..world.apps.len())
                .filter(|_| is_partial && world.chance(70))
                .collect(),
        );
        world.is_command_broken = world.chance(10);
        world.is_command_silent = world.chance(15);
    }
    if world.chance(4) {
        world.process_hiding = world.pick(&[
            ProcessHiding::Hidepid,
            ProcessHiding::PidNamespace,
            ProcessHiding::NoProc,
        ]);
    }
    // The kernel drops entries of `/proc` from its cache, and dates them anew when we look.
    if world.chance(40) {
        let now = world.now();
        world
            .processes
            .iter_mut()
            .for_each(|process| process.looked_up_at = now);
    }
}
