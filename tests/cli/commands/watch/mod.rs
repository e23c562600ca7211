//! What `watch` follows, records and reclaims. What a stamp proves is in `safety::stamps`.

mod events;
mod roots_and_delete;
mod staying_up;
