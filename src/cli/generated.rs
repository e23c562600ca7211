//! The man pages, completions and JSON Schemas are committed, and must match the definitions.

use super::args::Cli;
use crate::commands::render::Document;
use crate::commands::{check, clean, doctor, du, events, explain, logs, metrics, scan, top};
use crate::model::Code;
use crate::named::Named;
use clap::CommandFactory;
use clap_complete::Shell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const DIRS: [&str; 3] = ["man", "completions", "docs/schemas"];

type Generator = fn(&str) -> Vec<u8>;

fn schema<T: schemars::JsonSchema>(title: &str) -> Vec<u8> {
    let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), format!("sparkdirs {title}").into());
    schema.remove("description");
    format!("{:#}\n", schema.as_value()).into()
}

fn generate() -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    for command in cli.get_subcommands().chain([&cli]) {
        // The manual would fill the examples' lines into one paragraph.
        let examples = command.get_after_help().unwrap().to_string();
        let (status, examples) = examples.split_once("Examples:\n").unwrap();
        let man =
            clap_mangen::Man::new(command.clone().after_help(None::<&str>)).source("sparkdirs");
        let mut page = Vec::new();
        man.render(&mut page).unwrap();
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
            &mut Cli::command(),
            "sparkdirs",
            files
                .entry(Path::new("completions").join(name))
                .or_default(),
        );
    }
    let schemas: [(&str, Generator); 12] = [
        ("scan", schema::<Document<scan::report::Scan>>),
        ("top", schema::<Document<top::once::Top>>),
        ("du", schema::<Document<du::report::Du>>),
        ("explain", schema::<Document<explain::report::Explanation>>),
        (
            "explain-application",
            schema::<Document<explain::application::ApplicationReport>>,
        ),
        ("logs", schema::<Document<logs::report::Logs>>),
        ("clean", schema::<Document<clean::report::Clean>>),
        ("check", schema::<Document<check::report::Check>>),
        ("metrics", schema::<Document<metrics::report::Metrics>>),
        ("doctor", schema::<Document<doctor::report::Diagnosis>>),
        ("journal", schema::<clean::journal::Line>),
        ("events", schema::<events::Event>),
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
fn the_manual_lists_every_reason_code() {
    let manual =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/verdicts.md")).unwrap();
    let missing: Vec<_> = Code::ALL
        .iter()
        .filter(|code| !manual.contains(&format!("| `{code}` |")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
