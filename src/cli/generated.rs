//! The man pages, completions and JSON Schemas are committed, and must match the definitions.

use super::args::Cli;
use super::help::{definition, unused_by};
use crate::commands::{doctor, du, logs, report, run, top};
use crate::model::Code;
use crate::named::Named;
use crate::output::json::Document;
use crate::records::events::{event, history};
use crate::verdict::Rule;
use crate::{checks, diagnose, metrics, reclaim, records};
use clap::CommandFactory;
use clap_complete::Shell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const DIRS: [&str; 3] = ["man", "completions", "docs/schemas"];

/// Any line of the events file.
#[derive(schemars::JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it is only described")]
enum EventLine {
    Event(event::WatchEvent),
    History(history::HistoryLine),
}

type Generator = fn(&str) -> Vec<u8>;

fn schema<T: schemars::JsonSchema>(title: &str) -> Vec<u8> {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), format!("sparkdirs {title}").into());
    schema.remove("description");
    format!("{:#}\n", schema.as_value()).into()
}

/// A man page's synopsis. The generator's own leaves out what each flag takes.
fn synopsis(command: &clap::Command) -> String {
    let bold = |text: &str| format!("\\fB{}\\fR", text.replace('-', "\\-"));
    let value = |arg: &clap::Arg| format!("\\fI{}\\fR", arg.get_value_names().unwrap()[0]);
    let mut words = vec![bold(command.get_bin_name().unwrap_or(command.get_name()))];
    words.extend(
        command
            .has_subcommands()
            .then(|| "[\\fICOMMAND\\fR]".into()),
    );
    for flag in command
        .get_arguments()
        .filter(|arg| !arg.is_positional() && !arg.is_hide_set())
    {
        let short = flag.get_short().map(|short| bold(&format!("-{short}")));
        let long = flag.get_long().map(|long| bold(&format!("--{long}")));
        let takes = match flag.get_action().takes_values() {
            false => String::new(),
            true if flag.is_require_equals_set() => format!("[={}]", value(flag)),
            true => format!("\\ {}", value(flag)),
        };
        words.push(format!(
            "[{}{takes}]",
            Vec::from_iter(short.into_iter().chain(long)).join("|")
        ));
    }
    for positional in command.get_positionals() {
        let repeats = matches!(positional.get_action(), clap::ArgAction::Append);
        words.push(match (positional.is_last_set(), repeats) {
            (true, _) => format!("{} {}...", bold("--"), value(positional)),
            (false, true) => format!("[{}]...", value(positional)),
            (false, false) => format!("[{}]", value(positional)),
        });
    }
    words.extend(
        command
            .has_subcommands()
            .then(|| "[\\fIPATH\\fR]...".into()),
    );
    // Filling to both margins would stretch the line, and hyphens would break the flags.
    format!(".ad l\n.nh\n{}\n.hy\n.ad", words.join(" "))
}

fn generate() -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut cli = definition().disable_help_subcommand(true);
    cli.build();
    for command in cli.get_subcommands().chain([&cli]) {
        // Add the examples ourselves, since the generator would fill their lines into one paragraph.
        let examples = command.get_after_help().unwrap().to_string();
        let (status, examples) = examples.split_once("Examples:\n").unwrap();
        let man =
            clap_mangen::Man::new(command.clone().after_help(None::<&str>)).source("sparkdirs");
        let mut page = Vec::new();
        man.render(&mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        let (title, rest) = page.split_once(".SH SYNOPSIS\n").unwrap();
        let rest = &rest[rest.find(".SH DESCRIPTION").unwrap()..];
        let mut page = format!("{title}.SH SYNOPSIS\n{}\n{rest}", synopsis(command)).into_bytes();
        page.extend(
            status
                .strip_prefix("Exit status: ")
                .map(|text| format!(".SH \"EXIT STATUS\"\n{}\n", text.trim()))
                .unwrap_or_default()
                .bytes(),
        );
        page.extend(format!(".SH EXAMPLES\n.nf\n{}\n.fi\n", examples.replace('-', "\\-")).bytes());
        files.insert(Path::new("man").join(man.get_filename()), page);
    }
    for (shell, name) in [
        (Shell::Bash, "sparkdirs.bash"),
        (Shell::Zsh, "_sparkdirs"),
        (Shell::Fish, "sparkdirs.fish"),
    ] {
        clap_complete::generate(
            shell,
            &mut definition(),
            "sparkdirs",
            files
                .entry(Path::new("completions").join(name))
                .or_default(),
        );
    }
    let schemas: [(&str, Generator); 15] = [
        (
            "scan",
            schema::<Document<crate::commands::scan::report::ScanReport>>,
        ),
        ("top", schema::<Document<top::once::Top>>),
        ("du", schema::<Document<du::report::Du>>),
        (
            "explain",
            schema::<Document<diagnose::explanation::Explanation>>,
        ),
        (
            "explain-application",
            schema::<Document<diagnose::application::report::ApplicationReport>>,
        ),
        (
            "explain-error",
            schema::<Document<diagnose::complaint::ComplaintReport>>,
        ),
        ("logs", schema::<Document<logs::report::Logs>>),
        ("clean", schema::<Document<reclaim::report::Clean>>),
        ("check", schema::<Document<checks::report::Check>>),
        ("run", schema::<Document<run::report::RunReport>>),
        (
            "report",
            schema::<Document<report::answers::fleet::FleetReport>>,
        ),
        ("metrics", schema::<Document<metrics::figures::Metrics>>),
        ("doctor", schema::<Document<doctor::report::Diagnosis>>),
        ("journal", schema::<records::journal::line::JournalLine>),
        ("events", schema::<EventLine>),
    ];
    files.extend(
        schemas.map(|(name, schema)| (format!("docs/schemas/{name}.json").into(), schema(name))),
    );
    files
}

#[test]
fn generated_files_are_current() {
    let (project, wanted) = (Path::new(env!("CARGO_MANIFEST_DIR")), generate());
    if std::env::var_os("SPARKDIRS_REGENERATE").is_some() {
        DIRS.iter()
            .for_each(|dir| fs::create_dir_all(project.join(dir)).unwrap());
        wanted
            .iter()
            .for_each(|(path, content)| fs::write(project.join(path), content).unwrap());
    }
    let committed = DIRS.iter().flat_map(|dir| {
        project
            .join(dir)
            .read_dir()
            .unwrap()
            .map(move |file| Path::new(dir).join(file.unwrap().file_name()))
    });
    let stale: Vec<_> = committed
        .chain(wanted.keys().cloned())
        .filter(|path| fs::read(project.join(path)).ok().as_ref() != wanted.get(path))
        .collect();
    assert!(
        stale.is_empty(),
        "{stale:?} are stale: run `SPARKDIRS_REGENERATE=1 cargo test --lib generated`"
    );
}

#[test]
fn every_command_is_in_one_group_of_the_help() {
    let mut grouped = Vec::from_iter(
        super::help::GROUPS
            .iter()
            .flat_map(|(_, names)| names.iter().copied()),
    );
    let cli = Cli::command();
    let mut all = Vec::from_iter(cli.get_subcommands().map(clap::Command::get_name));
    grouped.sort_unstable();
    all.sort_unstable();
    assert_eq!(grouped, all);
}

#[test]
fn a_command_hides_only_shared_flags_and_still_accepts_them() {
    let cli = Cli::command();
    let names = cli
        .get_arguments()
        .flat_map(|flag| [flag.get_long(), flag.get_help_heading()]);
    let names = Vec::from_iter(names.flatten());
    for command in cli.get_subcommands().map(clap::Command::get_name) {
        let unknown = unused_by(command).iter().find(|name| !names.contains(name));
        assert_eq!(unknown, None, "{command}");
    }
    let help = definition().try_get_matches_from(["sparkdirs", "logs", "--help"]);
    let help = help.unwrap_err().to_string();
    assert!(
        help.contains("--exclude") && !help.contains("--yarn-rm"),
        "{help}"
    );
    let given = definition().get_matches_from(["sparkdirs", "logs", "--yarn-rm", "rm:1"]);
    assert_eq!(given.get_one("yarn_rm"), Some(&"rm:1".to_owned()));
}

#[test]
fn the_manual_lists_every_reason_code() {
    let manual =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/verdicts.md")).unwrap();
    let missing: Vec<_> = Code::ALL
        .iter()
        .filter(|code| !manual.contains(&format!("| `{code}` |")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn the_manual_lists_every_rule() {
    let manual =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/verdicts.md")).unwrap();
    let is_missing = |rule: &&Rule| !manual.contains(&format!("| `{rule}` |"));
    assert_eq!(Rule::ALL.iter().find(is_missing), None);
}
