//! What the managers of a world answer, in their own JSON.

use super::clusters::{YARN_TIMESTAMP, mesos_leader, web_port, worker_port};
use super::world::{AnswerMode, HOST, HOUR, Manager, SimulatedApp, World};
use crate::evidence::managers::{
    CommandStreams, ManagerUrl, Managers, Reply, RequestLimits, Transport,
};
use crate::fs::Supervisor;
use crate::model::NO_APPLICATIONS;
use anyhow::{Context, Result};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

#[derive(Default)]
struct Replies {
    /// The status and the body of each page, by path. Only one manager is ever given.
    pages: HashMap<String, (u16, Value)>,
    command_output: Option<String>,
}

impl Transport for Replies {
    fn get(
        &self,
        address: &ManagerUrl,
        path: &str,
        _: &[ManagerUrl],
        _: RequestLimits,
        _: &Supervisor,
    ) -> Result<Reply> {
        let (status, body) = self.pages.get(path).context("connection refused")?;
        Ok(Reply {
            status: *status,
            body: body.to_string().into(),
            from: address.clone(),
        })
    }

    fn run(&self, _: &str, _: Duration, _: &Supervisor) -> Result<CommandStreams> {
        Ok(CommandStreams {
            output: self.command_output.clone().context("it failed")?.into(),
            errors: Vec::new(),
        })
    }
}

pub fn managers(world: &World) -> Managers {
    let (mut managers, mut replies) = (Managers::nobody(), Replies::default());
    for (index, cluster) in world
        .clusters
        .iter()
        .enumerate()
        .filter(|(_, cluster)| cluster.is_given)
    {
        let (addresses, pages) = match cluster.manager {
            Manager::Standalone => (&mut managers.spark_masters, master(world, index)),
            Manager::Yarn => (&mut managers.yarn_rms, resource_manager(world, index)),
            Manager::Mesos => (&mut managers.mesos_masters, mesos_master(world, index)),
        };
        addresses.push(
            format!("http://manager:{}", web_port(index))
                .parse()
                .expect("an address"),
        );
        if cluster.answers != AnswerMode::Never {
            replies.pages.extend(pages);
        }
    }
    if let Some(omitted) = &world.command_omits {
        managers.command = Some("list".into());
        let listed = world
            .apps
            .iter()
            .enumerate()
            .filter(|(index, app)| app.is_running && !omitted.contains(index));
        let ids: Vec<_> = listed
            .map(|(_, app)| app.id.as_str())
            .filter(|id| !id.starts_with("driver-"))
            .collect();
        replies.command_output = if world.is_command_broken {
            None
        } else if world.is_command_silent {
            Some(String::new())
        } else if ids.is_empty() {
            Some(NO_APPLICATIONS.into())
        } else {
            Some(ids.join("\n"))
        };
    }
    Managers {
        transport: Arc::new(replies),
        ..managers
    }
}

type Pages = Vec<(String, (u16, Value))>;

/// The cluster's applications that are running, and those that it remembers as ended.
fn apps_of(world: &World, cluster: usize) -> (Vec<&SimulatedApp>, Vec<&SimulatedApp>) {
    let remembers = world.clusters[cluster].answers != AnswerMode::Forgetfully;
    let known = world
        .apps
        .iter()
        .filter(|app| app.cluster == cluster && (app.is_running || remembers));
    known.partition(|app| app.is_running)
}

fn master(world: &World, cluster: usize) -> Pages {
    let (running, ended) = apps_of(world, cluster);
    let (drivers, running): (Vec<_>, Vec<_>) = running
        .into_iter()
        .partition(|app| app.id.starts_with("driver-"));
    // The Master's clock is never quite ours.
    let skew = (world.uptime % (2 * HOUR)) as i64 - HOUR as i64;
    let listed = |apps: Vec<&SimulatedApp>| -> Vec<_> {
        let row = |app: &SimulatedApp| json!({"id": app.id, "starttime": world.boot_millis + app.started as i64 + skew, "duration": world.uptime - app.started});
        apps.into_iter().map(row).collect()
    };
    let worker = world
        .live(world.clusters[cluster].daemon)
        .map(|pid| json!({"host": HOST, "port": worker_port(pid), "state": "ALIVE"}));
    let workers: Vec<_> = worker
        .into_iter()
        .chain([json!({"host": "worker8", "port": 1, "state": "ALIVE"})])
        .collect();
    let state = json!({"url": world.master_url(cluster), "status": "ALIVE", "workers": workers, "activeapps": listed(running), "completedapps": listed(ended), "activedrivers": listed(drivers)});
    vec![("/json/".into(), (200, state))]
}

fn resource_manager(world: &World, cluster: usize) -> Pages {
    let (answers, (running, ended)) = (world.clusters[cluster].answers, apps_of(world, cluster));
    let started = if answers == AnswerMode::Forgetfully {
        YARN_TIMESTAMP + HOUR
    } else {
        YARN_TIMESTAMP - cluster as u64
    };
    let host = if world.live(world.clusters[cluster].daemon).is_some() {
        HOST
    } else {
        "worker8"
    };
    let mut pages = vec![
        (
            "info".to_owned(),
            (
                200,
                json!({"clusterInfo": {"id": started, "state": "STARTED", "haState": "ACTIVE"}}),
            ),
        ),
        (
            "nodes".to_owned(),
            (
                200,
                json!({"nodes": {"node": [{"nodeHostName": host, "state": "RUNNING"}]}}),
            ),
        ),
    ];
    for (index, app) in world.apps.iter().enumerate() {
        let is_among = |apps: &[&SimulatedApp]| apps.iter().any(|known| known.id == app.id);
        let page = match (is_among(&running), is_among(&ended)) {
            _ if answers == AnswerMode::InPart && index % 2 == 0 => (500, json!({})),
            (true, _) => (200, json!({"state": "RUNNING"})),
            (_, true) => (200, json!({"state": "KILLED"})),
            _ => (
                404,
                json!({"RemoteException": {"exception": "NotFoundException"}}),
            ),
        };
        pages.push((format!("apps/{}/state", app.id), page));
    }
    pages
        .into_iter()
        .map(|(path, page)| (format!("/ws/v1/cluster/{path}"), page))
        .collect()
}

fn mesos_master(world: &World, cluster: usize) -> Pages {
    let (answers, (running, ended)) = (world.clusters[cluster].answers, apps_of(world, cluster));
    let shows_frameworks = !matches!(answers, AnswerMode::InPart | AnswerMode::Recovering);
    let listed = |apps: Vec<&SimulatedApp>| -> Vec<_> {
        apps.iter()
            .filter(|_| shows_frameworks)
            .map(|app| json!({"id": app.id}))
            .collect()
    };
    let has_led_for = if answers == AnswerMode::Recovering {
        30
    } else {
        86_400
    };
    let state = json!({
        "id": mesos_leader(cluster),
        "pid": "master@a:5050",
        "leader": "master@a:5050",
        "elected_time": world.now().0 / 1_000_000_000 - has_led_for,
        "flags": {"acls": if answers == AnswerMode::InPart { "view_frameworks {}" } else { "" }},
        "frameworks": listed(running),
        "completed_frameworks": listed(ended),
        "slaves": [{"hostname": if world.clusters[cluster].has_this_host { HOST } else { "worker8" }}],
    });
    vec![("/master/state".into(), (200, state))]
}
