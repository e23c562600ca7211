//! The first page of `--help`, which lists the commands by the job that they do.

use super::args::Cli;
use clap::CommandFactory;
use std::ffi::OsString;

pub const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Find out who is filling a disk",
        &["scan", "top", "explain", "du", "logs"],
    ),
    ("Free the disk", &["clean", "watch"]),
    ("Check a job in CI", &["run", "check"]),
    ("Look after a fleet", &["doctor", "report", "metrics"]),
    ("Try it", &["demo"]),
];

/// The parser for these words, which have their command first if they have one.
pub fn parser_for(words: &[OsString]) -> clap::Command {
    let mut cli = Cli::command();
    if words
        .get(1)
        .is_some_and(|word| cli.find_subcommand(word).is_some())
    {
        return cli;
    }
    let (heading, name) = (
        *cli.get_styles().get_header(),
        *cli.get_styles().get_literal(),
    );
    let mut groups = String::new();
    for (title, commands) in GROUPS {
        groups += &format!("{heading}{title}:{heading:#}\n");
        for command in commands
            .iter()
            .filter_map(|command| cli.find_subcommand(command))
        {
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            groups += &format!("  {name}{:8}{name:#} {about}\n", command.get_name());
        }
        groups += "\n";
    }
    // The parser knows only one list of commands, so that one is hidden.
    cli.build();
    cli.mut_subcommands(|command| command.hide(true)).help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{groups}\
         `sparkdirs COMMAND --help` has each command's own flags. These are for all of them.\n\n{{all-args}}{{after-help}}"
    ))
}
