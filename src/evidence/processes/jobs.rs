//! What a live driver or executor says about its job: its name, its submitter and its script.

use crate::evidence::host_config::settings::SparkSettings;
use crate::host::{Host, Process};
use crate::model::{Classpath, JobDetails, Label, label_text};
use crate::spark::command_line::{
    Program, driver_address, program_of, python_script, submit_options,
};
use crate::spark::jvm::Role;

const APP_NAME: &str = "spark.app.name";
/// YARN puts the job's settings here, in each container's working directory.
const SHIPPED_SETTINGS: &str = "__spark_conf__/__spark_conf__.properties";

pub fn details(
    host: &dyn Host,
    jvm: &Process,
    classpath: Classpath,
    settings: &SparkSettings,
    live: &[Process],
) -> JobDetails {
    let role = Role::of_command_line(&jvm.args);
    // Kafka unpacks the same libraries as a driver does, and is none.
    let may_run_spark = classpath != Classpath::LacksSpark
        || jvm
            .args
            .iter()
            .any(|arg| arg.starts_with("org.apache.spark."));
    if !role.runs_jobs() || !may_run_spark {
        return JobDetails::default();
    }
    let submitted_with = |option: &str| {
        let mut pairs = submit_options(&jvm.args).windows(2);
        Some(pairs.find(|pair| pair[0] == option)?[1].as_str())
    };
    let shipped_name = || {
        jvm.variable("CONTAINER_ID")?;
        SparkSettings::in_file(host, &jvm.reach(SHIPPED_SETTINGS)).get(APP_NAME)
    };
    let name = submitted_with("--name").map(String::from);
    let name = name
        .or_else(|| settings.get(APP_NAME))
        .or_else(shipped_name);
    let submitter = submitted_with("--proxy-user").or(jvm.variable("SPARK_USER"));
    // A program that embeds a JVM has arguments of its own making.
    let is_a_driver = role != Role::Executor && jvm.runs_java();
    let program = program_of(&jvm.args).filter(|_| is_a_driver);
    let mut helpers = Vec::new();
    if program.is_some() {
        helpers = python_workers(jvm, live);
    }
    let command = program.map(|program| match program {
        Program::Named(name) => name,
        Program::PythonGateway => {
            helpers.push(jvm.parent);
            what_python_runs(jvm, live)
        }
    });
    JobDetails {
        label: Label::new(name.as_deref(), submitter),
        command: command.as_deref().and_then(label_text),
        helpers,
        driver_address: jvm.option("--driver-url").and_then(driver_address),
    }
}

/// The notebook or the script that a PySpark gateway serves.
fn what_python_runs(gateway: &Process, live: &[Process]) -> String {
    // Jupyter tells a kernel which notebook it runs, and the JVM inherits that.
    let notebook = gateway.variable("JPY_SESSION_NAME").map(String::from);
    let parent = live.iter().find(|process| process.id.pid == gateway.parent);
    let script = || python_script(&parent?.args);
    notebook.or_else(script).unwrap_or("pyspark".into())
}

/// The pids of a JVM's children and grandchildren, other than JVMs. A JVM starts a Python script or daemon, and
/// the daemon starts the workers.
fn python_workers(jvm: &Process, live: &[Process]) -> Vec<u32> {
    let children_of = |parents: &[u32]| {
        let children = live
            .iter()
            .filter(|process| !process.is_jvm && parents.contains(&process.parent));
        Vec::from_iter(children.map(|process| process.id.pid))
    };
    let children = children_of(&[jvm.id.pid]);
    [children_of(&children), children].concat()
}
