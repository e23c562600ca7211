//! Short ways for an example to set up a world and to read its verdicts.

use crate::fs::Links;
use crate::model::{Judgement, Policy};
use crate::simulator::life::usual_cluster;
use crate::simulator::observe::Observation;
use crate::simulator::world::{Manager, Need, Pid, Proc, SECOND, ServiceKind, SimulatedApp, World};
use std::path::Path;

impl World {
    pub fn judgement(&self, dir: &str) -> Judgement {
        let seen = Observation::of(self);
        let real = self.files.find(dir, Links::Follow).unwrap().1;
        let index = seen
            .entries
            .iter()
            .position(|entry| entry.path == Path::new(&real))
            .unwrap();
        seen.judge(Policy::default()).swap_remove(index)
    }

    /// The verdict on `dir` and its deciding code, as `verdict/code`.
    pub fn verdict(&self, dir: &str) -> String {
        let judgement = self.judgement(dir);
        format!("{}/{}", judgement.verdict, judgement.reasons[0].code)
    }

    /// Starts a driver that differs from the usual one, and waits until it has shuffled.
    pub fn driver(&mut self, change: impl FnOnce(&mut Proc)) -> Pid {
        let mut driver = self.usual_driver();
        change(&mut driver);
        let pid = self.start_driver(driver, None);
        self.wait(20 * SECOND);
        pid
    }

    pub fn killed_job(&mut self, change: impl FnOnce(&mut Proc)) -> Pid {
        let pid = self.driver(change);
        for dir in self.block_dirs_of(pid, 0) {
            self.write_in(&dir, "0c/shuffle_0_0_0.data");
        }
        self.kill(pid);
        pid
    }

    /// The first block directory of the JVM's latest context.
    pub fn blocks(&self, pid: Pid) -> String {
        self.block_dirs_of(pid, self.processes[pid].contexts.len() - 1)
            .remove(0)
    }

    pub fn dirs_of(&self, pid: Pid) -> Vec<String> {
        let seen = Observation::of(self).entries.into_iter();
        let own = seen.filter(|entry| matches!(self.made[entry.name()].need, Need::ByProcess(maker) | Need::Blocks(maker) if maker == pid));
        own.map(|entry| entry.path.to_string_lossy().into())
            .collect()
    }

    pub fn add_cluster(&mut self, manager: Manager, service: ServiceKind) -> usize {
        let index = self.clusters.len();
        self.clusters.push(usual_cluster(self, manager, service));
        self.start_daemon(index);
        self.start_service(index);
        self.wait(5 * SECOND);
        index
    }

    /// An application whose one executor has shuffled and left. Returns it, and that executor's blocks.
    pub fn idle_app(&mut self, cluster: usize, logs_at_info: bool) -> (usize, String) {
        self.idle_app_that(cluster, |app| {
            (app.logs_at_info, app.uses_service) = (logs_at_info, true)
        })
    }

    pub fn idle_app_that(
        &mut self,
        cluster: usize,
        change: impl FnOnce(&mut SimulatedApp),
    ) -> (usize, String) {
        let app = self.submit(cluster);
        change(&mut self.apps[app]);
        let executor = self.launch_executor(app).unwrap();
        self.wait(20 * SECOND);
        self.kill(executor);
        (app, self.blocks(executor))
    }
}
