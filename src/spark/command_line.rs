//! What a driver runs, from its command line. The rest of that line may hold secrets, so nothing here
//! returns an option's value or a job's argument.

use super::jvm::from_main_class;

/// What a JVM was started to run.
#[derive(Debug, PartialEq, Eq)]
pub enum Program {
    /// A script, a jar, a main class or a shell.
    Named(String),
    /// It only serves the Python process that started it.
    PythonGateway,
}

/// The options of `spark-submit` that take no value.
const SUBMIT_SWITCHES: [&str; 4] = ["--verbose", "-v", "--supervise", "--load-spark-defaults"];

/// What a JVM with these arguments runs. `None` if that cannot be told without showing a job's argument.
pub fn program_of(java_args: &[String]) -> Option<Program> {
    let (class, args) = from_main_class(java_args).split_first()?;
    let value_of = |option: &str| {
        let pair = args.windows(2).find(|pair| pair[0] == option)?;
        Some(&pair[1])
    };
    let named = match class.strip_prefix("org.apache.spark.deploy.") {
        Some("SparkSubmit") => match primary_resource(args)? {
            shell if shell == "pyspark-shell" => return Some(Program::PythonGateway),
            // The Thrift server, the Connect server and `spark-sql` have no jar of their own.
            internal if internal == "spark-internal" => value_of("--class")?,
            resource => resource,
        },
        // Its jar comes after the Worker's address.
        Some("worker.DriverWrapper") => args.get(1)?,
        Some("yarn.ApplicationMaster") => ["--primary-py-file", "--primary-r-file", "--jar"]
            .into_iter()
            .find_map(value_of)?,
        // After a module's name, the first word is already the job's argument.
        _ if java_args.iter().any(|arg| arg.starts_with("--module=")) => return None,
        _ if is_a_class_or_jar(class) => class,
        _ => return None,
    };
    Some(Program::Named(without_secrets(named)))
}

/// The options of `spark-submit` itself. What follows them is the job's.
pub fn submit_options(java_args: &[String]) -> &[String] {
    match from_main_class(java_args).split_first() {
        Some((class, args)) if class.ends_with(".SparkSubmit") => &args[..end_of_options(args)],
        _ => &[],
    }
}

fn primary_resource(args: &[String]) -> Option<&String> {
    args.get(end_of_options(args))
}

/// The index of the first word after the options. An option that we do not know is taken to have a value, so
/// that the value is never shown.
fn end_of_options(args: &[String]) -> usize {
    let mut at = 0;
    while let Some(option) = args.get(at).filter(|arg| arg.starts_with('-')) {
        let stands_alone = option.contains('=') || SUBMIT_SWITCHES.contains(&option.as_str());
        at += if stands_alone { 1 } else { 2 };
    }
    at.min(args.len())
}

fn is_a_class_or_jar(word: &str) -> bool {
    word.ends_with(".jar")
        || word
            .chars()
            .all(|c| c.is_alphanumeric() || "._$".contains(c))
}

/// The host and port in an executor's `--driver-url`, which is `spark://CoarseGrainedScheduler@HOST:PORT`.
pub fn driver_address(url: &str) -> Option<(String, u16)> {
    let (host, port) = url.split_once('@')?.1.rsplit_once(':')?;
    Some((host.into(), port.parse().ok()?))
}

/// The script or the module of a Python process.
pub fn python_script(args: &[String]) -> Option<String> {
    let (program, mut rest) = args.split_first()?;
    // A process that has rewritten its title has its whole line in the first word.
    if program.contains(char::is_whitespace) {
        return None;
    }
    let program = program.rsplit('/').next()?;
    if !program.starts_with("python") && !program.starts_with("pypy") {
        return None;
    }
    loop {
        rest = match rest {
            [option, _, rest @ ..] if option == "-W" || option == "-X" => rest,
            [option, module, ..] if option == "-m" => {
                return Some(format!("{program} -m {module}"));
            }
            [option, rest @ ..] if is_a_plain_python_switch(option) => rest,
            [script, ..] if !script.starts_with('-') => return Some(script.clone()),
            // A prompt, or code on the command line.
            _ => return Some(program.into()),
        };
    }
}

fn is_a_plain_python_switch(word: &str) -> bool {
    let letters = word.strip_prefix('-').unwrap_or_default();
    !letters.is_empty() && letters.chars().all(|c| "bBdEiIOPqsSuv".contains(c))
}

/// A local path as it is, or only the file's name from a URL. A URL may have a password before its host, and a
/// signature after its path.
fn without_secrets(resource: &str) -> String {
    if !resource.contains(":/") {
        return resource.into();
    }
    let path = resource.split(['?', '#', ';']).next().unwrap_or_default();
    let file = path.rsplit(['/', '@']).next().unwrap_or_default();
    let is_a_job = [".py", ".jar", ".R", ".r"]
        .iter()
        .any(|end| file.ends_with(end));
    if is_a_job { file } else { "a URL" }.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    fn program(line: &str) -> Option<Program> {
        let line = line.replace("SPARK.", "org.apache.spark.deploy.");
        program_of(&words(&format!("java -cp /x/* -Xmx1g {line}")))
    }

    #[test]
    fn each_way_to_start_a_driver_gives_its_program() {
        for (line, expected) in [
            ("SPARK.SparkSubmit --name x -v job.py --key k", "job.py"),
            (
                "SPARK.SparkSubmit --conf=a=b --class C /a/b.jar",
                "/a/b.jar",
            ),
            (
                "SPARK.SparkSubmit --class a.Thrift spark-internal",
                "a.Thrift",
            ),
            (
                "SPARK.SparkSubmit s3a://key:se/cret@b/job.py?sig=1",
                "job.py",
            ),
            ("SPARK.SparkSubmit https://me:pass?word@b/job.py", "a URL"),
            ("SPARK.SparkSubmit s3a:/me:secret@b/job.py", "job.py"),
            (
                "SPARK.worker.DriverWrapper spark://W@h:1 /w/b.jar C",
                "/w/b.jar",
            ),
            (
                "SPARK.yarn.ApplicationMaster --class P --primary-py-file j.py --arg k",
                "j.py",
            ),
            ("com.example.Main --password k", "com.example.Main"),
        ] {
            assert_eq!(
                program(line),
                Some(Program::Named(expected.into())),
                "{line}"
            );
        }
        assert_eq!(program("--module=app/a.Main k"), None);
        let gateway = program("SPARK.SparkSubmit --conf a=b pyspark-shell");
        assert_eq!(gateway, Some(Program::PythonGateway));
    }

    #[test]
    fn python_shows_its_script_and_never_its_code() {
        for (line, expected) in [
            (
                "/usr/bin/python3 -u -W ignore etl.py --key k",
                Some("etl.py"),
            ),
            ("python3 -m jobs.etl k", Some("python3 -m jobs.etl")),
            ("python3 -c key=k", Some("python3")),
            ("python3 -uc key=k", Some("python3")),
            ("bash k", None),
        ] {
            assert_eq!(python_script(&words(line)).as_deref(), expected, "{line}");
        }
        assert_eq!(python_script(&["python3 etl.py --key k".into()]), None);
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn no_options_value_and_no_argument_is_shown(
            options in prop::collection::vec("--[a-z]{1,6}[ =](k=)?SECRET|-v", 0..6),
            arguments in "( (--class )?SECRET){0,3}",
        ) {
            let line = [&["SPARK.SparkSubmit".into()], &options[..], &["job.py".into()]].concat().join(" ");
            prop_assert_eq!(program(&(line + &arguments)), Some(Program::Named("job.py".into())));
        }
    }
}
