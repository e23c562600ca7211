//! Writes a shuffle service's recovery database, as a LevelDB that lives wholly in its log.

use serde_json::json;

/// The files of a database with these registrations: an application, an executor and its directories.
pub fn files<'a>(
    registrations: impl Iterator<Item = (&'a str, usize, &'a [String])>,
) -> [(&'static str, Vec<u8>); 3] {
    let pairs = registrations.map(|(app, executor, dirs)| {
        let key = format!(
            "AppExecShuffleInfo;{}",
            json!({"appId": app, "execId": executor.to_string()})
        );
        (
            key,
            json!({"localDirs": dirs, "subDirsPerLocalDir": 64}).to_string(),
        )
    });
    let version = ("StoreVersion".to_owned(), r#"{"major":1}"#.to_owned());
    let mut log = Vec::new();
    for (sequence, (key, value)) in [version].into_iter().chain(pairs).enumerate() {
        let one_put = [
            &(sequence as u64).to_le_bytes()[..],
            &1u32.to_le_bytes(),
            &[1],
        ]
        .concat();
        log.extend(record(
            &[one_put, with_length(&key), with_length(&value)].concat(),
        ));
    }
    let first_log_is_3 = [2, 3];
    [
        ("CURRENT", b"MANIFEST-000002\n".to_vec()),
        ("MANIFEST-000002", record(&first_log_is_3)),
        ("000003.log", log),
    ]
}

/// `text` after its length, which is a varint, always of two bytes here.
fn with_length(text: &str) -> Vec<u8> {
    [
        &[text.len() as u8 | 0x80, (text.len() >> 7) as u8],
        text.as_bytes(),
    ]
    .concat()
}

fn record(payload: &[u8]) -> Vec<u8> {
    let typed = [&[1], payload].concat();
    let checksum = crc32c::crc32c(&typed)
        .rotate_right(15)
        .wrapping_add(0xa282_ead8);
    [
        &checksum.to_le_bytes()[..],
        &(payload.len() as u16).to_le_bytes(),
        &typed,
    ]
    .concat()
}
