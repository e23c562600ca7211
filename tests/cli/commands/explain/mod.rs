//! `explain`, starting from a directory or from Spark's error.

mod directories;
mod spark_errors;
