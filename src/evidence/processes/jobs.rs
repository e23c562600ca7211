//! What a live driver or executor says about its job: its name, its submitter and its script.

use crate::evidence::settings::SparkSettings;
use crate::host::{Host, Process};
use crate::model::{JobDetails, Label, label_text};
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
    role: Role,
    settings: &SparkSettings,
    live: &[Process],
) -> JobDetails {
    if !role.runs_jobs() {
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
    JobDetails {
        label: Label::new(name.as_deref(), submitter),
        command: match role {
            Role::Executor => None,
            _ => command(jvm, live).as_deref().and_then(label_text),
        },
        driver_address: jvm.option("--driver-url").and_then(driver_address),
    }
}

fn command(jvm: &Process, live: &[Process]) -> Option<String> {
    if let Program::Named(program) = program_of(&jvm.args)? {
        return Some(program);
    }
    // Jupyter tells a kernel which notebook it runs, and the JVM inherits that.
    let notebook = jvm.variable("JPY_SESSION_NAME").map(String::from);
    let parent = live.iter().find(|process| process.id.pid == jvm.parent);
    notebook
        .or_else(|| python_script(&parent?.args))
        .or(Some("pyspark".into()))
}
