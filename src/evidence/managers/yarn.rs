//! The YARN ResourceManager's REST API. Applications are asked for one by one, because its list may
//! silently leave out other users'.

use super::http::{Address, Reply};
use super::inquiry::{Heard, Inquiry, each_active};
use super::json::{List, Loose, label};
use crate::model::{Label, Member, Problem, YarnAnswer, YarnRoster};
use crate::spark::ids::{AppId, Issuer};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// Requests in flight. A ResourceManager's web server has 200 threads, for the whole cluster.
const AT_ONCE: usize = 16;
/// The most bytes in a reply about one application. It is small, because many are held at once.
const LARGEST_ANSWER: u64 = 1 << 20;
/// After this many requests in a row have had no reply at all, the ResourceManager is taken to be down.
const MOST_SILENCES: usize = AT_ONCE + 1;

type Get<'a> = dyn Fn(&str) -> Result<Reply> + 'a;
type Ask<'a> = dyn Fn(&AppId) -> Result<Reply> + Sync + 'a;

/// Asks each ResourceManager about each of `apps` that is YARN's. They are in the order in which they matter.
pub fn ask(inquiry: &Inquiry, given: &[Address], apps: &[AppId]) -> Heard<YarnRoster> {
    let wanted: Vec<_> = apps
        .iter()
        .filter(|app| app.issuer() == Some(Issuer::ResourceManager))
        .collect();
    // The other half of the time is for acting on the answers.
    let deadline = Instant::now().checked_add(inquiry.supervisor.time_left() / 2);
    let mut unanswered = Vec::new();
    let mut heard = each_active(given, |address| {
        let whole = |path: &str| format!("/ws/v1/cluster/{path}");
        let get = |path: &str| inquiry.get(address, &whole(path), given);
        let get_about = |app: &AppId, part: &str| {
            let path = whole(&format!("apps/{app}{part}"));
            inquiry.get_at_most(LARGEST_ANSWER, address, &path, given)
        };
        let cluster_timestamp = timestamp_if_active(&get("info")?)?;
        let results = Round::run(
            &wanted,
            deadline,
            &|app| get_about(app, "/state"),
            &|reply| answer(reply, address),
        );
        let (answers, missing) = sort_out(results, wanted.len());
        unanswered.extend(missing.map(|message| Problem::new(address.to_string(), message)));
        // The nodes only ever matter for an application that it does not know.
        let needs_nodes = answers
            .values()
            .any(|answer| *answer == YarnAnswer::NotFound);
        let nodes = if needs_nodes {
            nodes(&get).unwrap_or_default()
        } else {
            Vec::new()
        };
        Ok(YarnRoster {
            manager_address: address.manager_address(),
            cluster_timestamp,
            nodes,
            labels: labels(inquiry, &wanted, &answers, &|app| get_about(app, "")),
            answers,
        })
    });
    heard.problems.append(&mut unanswered);
    heard
}

/// Fails unless the reply is an active ResourceManager's. Returns its cluster timestamp, if it gives one.
fn timestamp_if_active(reply: &Reply) -> Result<Option<u64>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        #[serde(default)]
        cluster_info: Info,
    }
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Info {
        ha_state: Option<String>,
        state: String,
        id: Loose,
    }
    let info = reply.json::<Body>()?.cluster_info;
    let role = info
        .ha_state
        .context("its reply is not a ResourceManager's")?;
    ensure!(
        role == "ACTIVE" && info.state == "STARTED",
        "the ResourceManager is {role:.40}, not ACTIVE and STARTED"
    );
    Ok(info.id.get())
}

/// Asks one ResourceManager one question about each application. A request that fails costs that
/// application its answer, and no other.
struct Round<'a, T> {
    wanted: &'a [&'a AppId],
    deadline: Option<Instant>,
    ask: &'a Ask<'a>,
    read: &'a (dyn Fn(&Reply) -> Result<T> + Sync),
    next: AtomicUsize,
    silences: AtomicUsize,
}

impl<'a, T: Send> Round<'a, T> {
    fn run(
        wanted: &'a [&'a AppId],
        deadline: Option<Instant>,
        ask: &'a Ask<'a>,
        read: &'a (dyn Fn(&Reply) -> Result<T> + Sync),
    ) -> Vec<(AppId, Result<T>)> {
        let round = Self {
            wanted,
            deadline,
            ask,
            read,
            next: 0.into(),
            silences: 0.into(),
        };
        std::thread::scope(|scope| {
            let spawn = |_| {
                std::thread::Builder::new()
                    .spawn_scoped(scope, || round.take_turns())
                    .ok()
            };
            // A few applications are not worth a thread each.
            let helpers = (wanted.len() / 8).min(AT_ONCE - 1);
            let helpers: Vec<_> = (0..helpers).filter_map(spawn).collect();
            let mut results = round.take_turns();
            results.extend(
                helpers
                    .into_iter()
                    .flat_map(|helper| helper.join().unwrap_or_default()),
            );
            results
        })
    }

    fn take_turns(&self) -> Vec<(AppId, Result<T>)> {
        let mut results = Vec::new();
        while self.silences.load(Relaxed) < MOST_SILENCES
            && self
                .deadline
                .is_none_or(|deadline| Instant::now() < deadline)
            && let Some(app) = self.wanted.get(self.next.fetch_add(1, Relaxed))
        {
            let reply = (self.ask)(app);
            if reply.is_ok() {
                self.silences.store(0, Relaxed);
            } else {
                self.silences.fetch_add(1, Relaxed);
            }
            results.push(((*app).clone(), reply.and_then(|reply| (self.read)(&reply))));
        }
        results
    }
}

/// Returns the answers, and a message if they are fewer than `all`.
fn sort_out(
    results: Vec<(AppId, Result<YarnAnswer>)>,
    all: usize,
) -> (HashMap<AppId, YarnAnswer>, Option<String>) {
    let (mut answers, mut first_failure) = (HashMap::new(), None);
    for (app, result) in results {
        match result {
            Ok(answer) => drop(answers.insert(app, answer)),
            Err(error) => {
                first_failure =
                    first_failure.or_else(|| Some(format!(", such as {app}: {error:#}")))
            }
        }
    }
    let missing = all - answers.len();
    if missing == 0 {
        return (answers, None);
    }
    let why = first_failure
        .unwrap_or(": --timeout leaves no time for them, and the next run goes on".into());
    let message = format!("no answer for {missing} of {all} applications{why}");
    (answers, Some(message))
}

/// Asks for the names and users of the applications that it knows. No verdict needs those, so they come last,
/// get the time of one request in all, and may be missing.
fn labels(
    inquiry: &Inquiry,
    wanted: &[&AppId],
    answers: &HashMap<AppId, YarnAnswer>,
    ask: &Ask,
) -> HashMap<AppId, Label> {
    #[derive(Deserialize)]
    struct Body {
        app: App,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct App {
        name: Loose,
        user: Loose,
    }
    let mut known = wanted.to_vec();
    known.retain(|app| matches!(answers.get(*app), Some(YarnAnswer::State(_))));
    let deadline = Instant::now().checked_add(inquiry.patience());
    let results = Round::run(&known, deadline, ask, &|reply| {
        let Body { app } = reply.json()?;
        Ok(label(&app.name, &app.user))
    });
    results
        .into_iter()
        .filter_map(|(app, label)| Some((app, label.ok()?)))
        .collect()
}

fn answer(reply: &Reply, asked: &Address) -> Result<YarnAnswer> {
    #[derive(Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Refusal {
        remote_exception: Exception,
    }
    #[derive(Deserialize)]
    struct Exception {
        exception: String,
    }
    #[derive(Deserialize)]
    struct Body {
        state: Option<String>,
        app: Option<App>,
    }
    #[derive(Deserialize)]
    struct App {
        state: Option<String>,
    }
    if reply.status == 404 {
        // A proxy's 404 says nothing, nor does that of a ResourceManager whose nodes we have not seen.
        let is_own_word = serde_json::from_slice(&reply.body)
            .is_ok_and(|body: Refusal| body.remote_exception.exception == "NotFoundException");
        ensure!(
            is_own_word && reply.from == *asked,
            "HTTP 404 from something other than this ResourceManager"
        );
        return Ok(YarnAnswer::NotFound);
    }
    let Body { state, app } = reply.json()?;
    let state = state
        .or(app.and_then(|app| app.state))
        .context("its reply has no state")?;
    // Thousands of these are kept, and no real one is as long.
    Ok(YarnAnswer::State(format!("{state:.40}")))
}

fn nodes(get: &Get) -> Result<Vec<Member>> {
    #[derive(Deserialize)]
    struct Body {
        nodes: Nodes,
    }
    #[derive(Deserialize)]
    struct Nodes {
        node: List<Node>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Node {
        node_host_name: Option<String>,
        state: Option<String>,
    }
    let nodes = get("nodes")?.json::<Body>()?.nodes.node.0;
    let members = nodes.into_iter().filter_map(|node| {
        Some(Member {
            host: node.node_host_name?,
            port: None,
            state: node.state?,
        })
    });
    Ok(members.collect())
}
