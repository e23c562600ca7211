#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sparkdirs::fuzzing::file_name(bytes));
