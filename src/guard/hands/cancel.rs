//! Cancels the query that is filling the disk, and none of the others that its driver runs.

use super::driver::DriverUi;
use crate::guard::charge::Offence;
use anyhow::{Result, bail};
use serde::Deserialize;
use std::collections::{BTreeMap, HashMap};

/// Of several queries, the one to cancel must have written this many times as much as any other.
const CLEAR_LEAD: f64 = 3.0;

/// Spark's jobs of one group, which a SQL server makes for each statement, or else one job.
#[derive(Debug, Default, PartialEq)]
pub struct Query {
    pub jobs: Vec<u64>,
    stages: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RunningJob {
    job_id: u64,
    job_group: Option<String>,
    stage_ids: Vec<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ActiveStage {
    stage_id: u64,
    executor_summary: HashMap<String, Written>,
    /// Those that are running.
    tasks: HashMap<String, Task>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Written {
    shuffle_write: u64,
    disk_bytes_spilled: u64,
    /// The milliseconds that its ended tasks took.
    task_time: u64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Task {
    executor_id: String,
    duration: u64,
}

pub enum Choice {
    Query(Query),
    NothingRuns,
    /// The UI may show it later: a running task reports what it has written only every 10 s.
    Unclear,
}

/// Looks for the query that is behind the offence on this host.
pub fn choose(ui: &DriverUi, offence: Offence) -> Result<Choice> {
    let mut queries = queries_of(
        ui.site
            .json(&format!("{}/jobs?status=running", ui.application))?,
    );
    if queries.len() <= 1 {
        return Ok(queries.pop().map_or(Choice::NothingRuns, Choice::Query));
    }
    let stages = format!(
        "{}/stages?status=active&details=true&taskStatus=RUNNING",
        ui.application
    );
    let writer = the_writer(
        queries,
        &ui.site.json::<Vec<_>>(&stages)?,
        &ui.executor_ids,
        offence,
    );
    Ok(writer.map_or(Choice::Unclear, Choice::Query))
}

fn queries_of(jobs: Vec<RunningJob>) -> Vec<Query> {
    let mut queries = BTreeMap::<_, Query>::new();
    for job in jobs {
        let query = queries.entry(job.job_group.ok_or(job.job_id)).or_default();
        query.jobs.push(job.job_id);
        query.stages.extend(job.stage_ids);
    }
    queries.into_values().collect()
}

fn the_writer(
    queries: Vec<Query>,
    stages: &[ActiveStage],
    executors: &[String],
    offence: Offence,
) -> Option<Query> {
    let share_in = |stage: &ActiveStage| {
        let (bytes, seconds) = stage.written_on(executors)?;
        Some(match offence {
            Offence::Writes(rate) => bytes / seconds.max(1.0) / rate.max(1.0),
            Offence::Holds(held) => bytes / held as f64,
            // The UI counts no files.
            Offence::UsesUpInodes => 0.0,
        })
    };
    let mut here = Vec::from_iter(queries.into_iter().filter_map(|query| {
        let own = stages
            .iter()
            .filter(|stage| query.stages.contains(&stage.stage_id));
        Some((own.filter_map(share_in).reduce(|a, b| a + b)?, query))
    }));
    here.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let (largest, query) = here.pop()?;
    // A quiet query's figures may have come in before the runaway's, so they must account for half of the offence too.
    let is_clear = |(next, _): &(f64, Query)| largest >= 0.5 && largest > CLEAR_LEAD * next;
    here.last().is_none_or(is_clear).then_some(query)
}

impl ActiveStage {
    /// The bytes that it has written on these executors, and the seconds that took. `None` if it has had no task on
    /// them.
    fn written_on(&self, executors: &[String]) -> Option<(f64, f64)> {
        let running = Vec::from_iter(
            self.tasks
                .values()
                .filter(|task| executors.contains(&task.executor_id)),
        );
        let summaries = Vec::from_iter(
            executors
                .iter()
                .filter_map(|id| self.executor_summary.get(id)),
        );
        let bytes: f64 = summaries
            .iter()
            .map(|sum| sum.shuffle_write as f64 + sum.disk_bytes_spilled as f64)
            .sum();
        let times = summaries
            .iter()
            .map(|sum| sum.task_time)
            .chain(running.iter().map(|task| task.duration));
        let seconds =
            times.map(|millis| millis as f64 / 1000.0).sum::<f64>() / running.len().max(1) as f64;
        (!running.is_empty() || !summaries.is_empty()).then_some((bytes, seconds))
    }
}

/// Cancels the query, and fails if its driver goes on running it.
pub fn cancel(ui: &DriverUi, query: &Query) -> Result<()> {
    for job in &query.jobs {
        ui.site
            .submit("/jobs/", "/jobs/job/kill/", &format!("id={job}"))?;
    }
    // With killing turned off, or without the right to, Spark answers just the same.
    for _ in 0..10 {
        let running: Vec<RunningJob> = ui
            .site
            .json(&format!("{}/jobs?status=running", ui.application))?;
        if !running.iter().any(|job| query.jobs.contains(&job.job_id)) {
            return Ok(());
        }
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    bail!("its driver ignored the request; see spark.ui.killEnabled and spark.modify.acls")
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Job `n` has stage `n`, which has run for 10 s on an executor and written this many bytes.
    fn chosen(stages: &[(&str, u64)], offence: Offence) -> Option<Vec<u64>> {
        let numbered = || (0..).zip(stages);
        let jobs = numbered().map(|(n, _)| RunningJob {
            job_id: n,
            job_group: None,
            stage_ids: vec![n],
        });
        let stages = numbered().map(|(n, (executor, bytes))| {
            let stage = json!({"stageId": n, "executorSummary": {*executor: {"shuffleWrite": bytes, "taskTime": 10_000}}});
            serde_json::from_value(stage).unwrap()
        });
        the_writer(
            queries_of(jobs.collect()),
            &Vec::from_iter(stages),
            &["1".into()],
            offence,
        )
        .map(|query| query.jobs)
    }

    #[test]
    fn of_several_queries_only_a_clear_writer_on_this_host_is_chosen() {
        assert_eq!(
            chosen(&[("1", 50), ("1", 1000)], Offence::Writes(100.0)),
            Some(vec![1])
        );
        assert_eq!(
            chosen(&[("1", 0), ("2", 9000)], Offence::Writes(100.0)),
            Some(vec![0])
        );
        assert_eq!(
            chosen(&[("1", 900), ("1", 1000)], Offence::Writes(100.0)),
            None
        );
        assert_eq!(
            chosen(&[("1", 50), ("1", 0)], Offence::Writes(100.0)),
            None,
            "the runaway has not reported yet"
        );
        assert_eq!(
            chosen(&[("2", 50), ("3", 1000)], Offence::Writes(100.0)),
            None
        );
    }

    #[test]
    fn a_small_query_is_not_chosen_for_what_the_ui_does_not_show() {
        let beside_one_that_caches = [("1", 50), ("1", 0)];
        assert_eq!(chosen(&beside_one_that_caches, Offence::Holds(1000)), None);
        assert_eq!(chosen(&beside_one_that_caches, Offence::UsesUpInodes), None);
        assert_eq!(
            chosen(&[("1", 50), ("1", 900)], Offence::Holds(1000)),
            Some(vec![1])
        );
    }

    #[test]
    fn the_jobs_of_one_statement_are_one_query() {
        let job = |job_id, group: Option<&str>| RunningJob {
            job_id,
            job_group: group.map(Into::into),
            stage_ids: vec![],
        };
        let queries = queries_of(vec![
            job(1, Some("a")),
            job(2, None),
            job(3, Some("a")),
            job(4, None),
        ]);
        assert_eq!(
            Vec::from_iter(queries.into_iter().map(|query| query.jobs)),
            [vec![1, 3], vec![2], vec![4]]
        );
    }
}
