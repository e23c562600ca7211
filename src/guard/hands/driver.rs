//! Finds a job's driver, and that driver's web UI.
//!
//! An executor can name any driver, and connect to it too. So a UI counts as the job's only if one of the job's own
//! JVMs serves it, or if it lists the job's executor at a port that only that executor listens on.

use super::sockets::Sockets;
use super::web::Site;
use crate::guard::job::Job;
use crate::host::{Host, Linux, TcpEnd};
use crate::model::{Jvm, UI_PORT, is_loopback};
use crate::spark::jvm::{Role, UI_PORTS};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use std::net::SocketAddr;
use std::time::Duration;

/// How long a port of another host may take to accept, before the next is tried.
const KNOCK: Duration = Duration::from_millis(300);

/// A driver's UI that is known to be the job's.
pub struct DriverUi {
    pub site: Site,
    /// The path of its application in the REST API.
    pub application: String,
    /// What it calls the job's JVMs on this host.
    pub executor_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Application {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Executor {
    id: String,
    host_port: String,
}

/// The job's driver, if that is one of its JVMs, or is on this host at the other end of an executor's connection.
pub fn on_this_host(job: &Job) -> Result<&Jvm> {
    if let Some(own) = job.jvms.iter().find(|jvm| jvm.role != Role::Executor) {
        return Ok(own);
    }
    let (_, _, connection) = connected_executor(job)?;
    let is_its_peer =
        |driver: &&Jvm| Sockets::of(driver).is_ok_and(|sockets| sockets.is_the_peer_of(connection));
    let driver = job.drivers.iter().find(is_its_peer);
    driver.with_context(|| {
        format!(
            "its driver is not on this host, but at {}",
            connection.peer.ip()
        )
    })
}

fn connected_executor(job: &Job) -> Result<(&Jvm, Sockets, TcpEnd)> {
    let connected = job.jvms.iter().find_map(|jvm| {
        let sockets = Sockets::of(jvm).ok()?;
        let connection = sockets.connection_to(jvm.job.driver_address.as_ref()?.1)?;
        Some((jvm, sockets, connection))
    });
    connected.context("none of its executors here is connected to a driver")
}

pub fn find_ui(job: &Job, time_limit: Duration) -> Result<DriverUi> {
    let driver = on_this_host(job).ok();
    let is_its_own = driver.is_some_and(|driver| job.jvms.iter().any(|jvm| jvm.id == driver.id));
    let executor = (!is_its_own).then(|| connected_executor(job)).transpose()?;
    let mut addresses = driver
        .map(own_ui_addresses)
        .transpose()?
        .unwrap_or_default();
    let server = driver.filter(|_| !addresses.is_empty());
    let is_out_of_reach = driver.is_none_or(|driver| {
        Sockets::of(driver).is_ok_and(|sockets| sockets.process.network_namespace.is_some())
    });
    if let Some((_, sockets, connection)) = executor
        .as_ref()
        .filter(|_| addresses.is_empty() && is_out_of_reach)
    {
        let host = connection.peer.ip();
        ensure!(
            sockets.shares(host),
            "its driver is on the loopback address of a container"
        );
        addresses.extend(UI_PORTS.map(|port| SocketAddr::new(host, port)));
    }
    let mut failure =
        anyhow!("its driver has no web UI at a usual port that can be reached from here");
    for address in addresses {
        let knock = match std::net::TcpStream::connect_timeout(&address, KNOCK) {
            Err(error) if error.kind() == std::io::ErrorKind::TimedOut => {
                bail!("{address} does not answer")
            }
            Err(_) => continue,
            Ok(knock) => knock,
        };
        // A container can give itself an address that leads from here to another job's driver.
        if let Some(server) = server {
            let is_its_own = Sockets::of(server)?.has_received(&knock);
            ensure!(is_its_own, "{address} does not lead to pid {}", server.id);
        }
        drop(knock);
        let site = Site::without_credentials(address, time_limit)?;
        match application_at(&site, executor.as_ref()) {
            Ok(application) => {
                let id_of = |jvm: &Jvm| jvm.executor_id.clone().unwrap_or("driver".into());
                return Ok(DriverUi {
                    site,
                    application,
                    executor_ids: job.jvms.iter().map(id_of).collect(),
                });
            }
            Err(error) => failure = error.context(format!("the web UI at {address}")),
        }
    }
    Err(failure)
}

/// Where a driver on this host serves its UI. No other port of it is tried: a Thrift server may take a request for
/// the length of a huge message.
fn own_ui_addresses(driver: &Jvm) -> Result<Vec<SocketAddr>> {
    let sockets = Sockets::of(driver)?;
    let configured = driver
        .setup
        .settings
        .get(UI_PORT)
        .and_then(|port| port.trim().parse::<u16>().ok());
    let first = configured
        .filter(|port| *port > 0)
        .unwrap_or(*UI_PORTS.start());
    let listeners = (first..=u16::MAX)
        .take(UI_PORTS.len())
        .filter_map(|port| sockets.sole_listener(port));
    Ok(listeners
        .filter(|address| sockets.may_serve_at(address.ip()))
        .collect())
}

/// The path of the application at `site`. With an `executor`, it fails unless that application lists it.
fn application_at(site: &Site, executor: Option<&(&Jvm, Sockets, TcpEnd)>) -> Result<String> {
    let applications: Vec<Application> = site.json("/api/v1/applications")?;
    let id = &applications.first().context("it shows no application")?.id;
    let is_plain = id
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter));
    ensure!(
        is_plain,
        "its application's id cannot be part of an address"
    );
    let application = format!("/api/v1/applications/{id}");
    let Some((jvm, sockets, connection)) = executor else {
        return Ok(application);
    };
    ensure!(
        jvm.app_id.as_deref() == Some(id),
        "it is another application's"
    );
    let is_this_executor = |listed: &Executor| {
        let (host, port) = listed.host_port.rsplit_once(':')?;
        let shares_our_network = sockets.process.network_namespace.is_none();
        let is_our_name =
            Linux.names().include(host) || is_loopback(host) && connection.peer.ip().is_loopback();
        let is_here = host.trim_matches(['[', ']']).parse() == Ok(connection.address.ip())
            || shares_our_network && is_our_name;
        sockets
            .sole_listener(port.parse().ok()?)
            .filter(|_| is_here && jvm.executor_id.as_ref() == Some(&listed.id))
    };
    let listed: Vec<Executor> = site.json(&format!("{application}/executors"))?;
    ensure!(
        listed.iter().find_map(is_this_executor).is_some(),
        "it does not list pid {} as its executor",
        jvm.id
    );
    Ok(application)
}
