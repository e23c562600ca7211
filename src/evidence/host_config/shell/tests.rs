use super::script::{AssignedValue, Script, Starter};
use crate::host::Linux;
use crate::testing::seeded;
use proptest::prelude::*;

fn read(text: &str, starter: Starter) -> (Script, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    (Script::read(&Linux, file.path(), starter).unwrap(), file)
}

/// Each value that `X` may have, or the line that sets it to something unresolved.
fn values_of_x(text: &str) -> Vec<Result<String, usize>> {
    let (script, _) = read(text, Starter::Spark);
    let value = |value: &AssignedValue| value.text.clone().ok_or(value.line.number);
    script.values("X").iter().map(value).collect()
}

#[test]
fn variables_and_defaults_are_followed() {
    for (text, value) in [
        ("export X=\"/a b,/c\" # disks\r\n", "/a b,/c"),
        ("  B='/b'; export\tY=1 X=$B/1,${B}/2\n#X=/c", "/b/1,/b/2"),
        ("X=${X:-\"${Y-/d}\"/e}", "/d/e"),
        (": ${X:=/d}\nX+=,/e", "/d,/e"),
        ("X=/a,\\\n/b\ncat <<'END'\nX=/c\nEND\n", "/a,/b"),
        (
            "X=/a\nif [ -d /no/such ]; then X=/b; elif [ -z \"$X\" ]; then X=/c; fi",
            "/a",
        ),
        (
            "X=/a\n[ -d / ] || { X=/b; exit; }\nX=$X/c\nexit\nX=/d",
            "/a/c",
        ),
        ("die()\n{\n exit 1\n}\nfunction end { exit; }\nX=/a", "/a"),
    ] {
        assert_eq!(values_of_x(text), [Ok(value.into())], "{text}");
    }
}

#[test]
fn what_takes_a_shell_is_unresolved_and_has_its_line() {
    for value in [
        "$(ls /mnt | tr '\n' ,)",
        "`id`",
        "$HOME/a",
        "${B%/}",
        "~/a",
        "${Y:-/a}",
        "'/a",
    ] {
        assert_eq!(
            values_of_x(&format!("B=/b Y=$(id)\n\nX={value}\n")),
            [Err(3)],
            "{value}"
        );
    }
    for line in [
        "read -r X < /etc/disks",
        "eval \"export X=$B\"",
        "printf -v X %s /a",
    ] {
        assert_eq!(values_of_x(&format!("X=/x\n{line}")), [Err(2)], "{line}");
    }
    let doubling = format!("X=a\n{}", "X=$X$X\n".repeat(64));
    assert_eq!(values_of_x(&doubling), [Err(65)]);
}

#[test]
fn both_branches_count_where_the_test_cannot_be_told() {
    let values = values_of_x("if grep -q ssd /proc/mounts; then\n X=/a\nelse\n X=/b\nfi");
    assert_eq!(values, [Ok("/a".into()), Ok("/b".into())]);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn what_is_resolved_is_what_a_real_shell_passes_on(
        parts in prop::collection::vec(
            prop::sample::select(vec![
                "a", "/", " ", "$A", "${A}", "\"$A\"", "'$A'", "\\ ", "\\$", "\"\"", "$E", "${E:-d}", "${E-d}", "${U:-'x y'}",
                "\"${U:-$A}\"", "\"it's\"", "\"\\a\\\"\"", "é", "\\\n", "${U-$A}",
            ]),
            1..8,
        )
    ) {
        let text = format!("A=' 1 2'; E=\nprintf '[%s]' first {}\n", parts.concat());
        let (script, file) = read(&text, Starter::Cron);
        let words = script.invocations[0].words[2..].iter().map(|word| format!("[{}]", word.as_ref().unwrap()));
        let real = std::process::Command::new("sh").arg(file.path()).env_clear().output().unwrap();
        prop_assert_eq!(words.collect::<String>(), String::from_utf8(real.stdout).unwrap());
    }

    #[test]
    fn no_text_hides_the_first_line(text in "([$'\"`\\\\(){}<>&|;:!é\n -]|if |fi|then |Y=|2){0,24}") {
        prop_assert_eq!(values_of_x(&format!("X=/a\n{text}")), [Ok("/a".into())]);
    }
}
