//! What `clean` removes and records. What it must keep is in `safety`.

mod finishing;
mod journal;
mod removal;
mod several_users;
