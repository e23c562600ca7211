//! Shares out the time for reading logs, so that one user's many logs cannot use up a run.

use crate::fs::lock;
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub struct Shares {
    each: Duration,
    by_owner: Mutex<HashMap<u32, Account>>,
}

/// The time during which any of one owner's logs was being read, however many threads did it.
struct Account {
    spent: Duration,
    readers: usize,
    counted_until: Instant,
}

impl Account {
    fn update_spent(&mut self) {
        if self.readers > 0 {
            self.spent += self.counted_until.elapsed();
        }
        self.counted_until = Instant::now();
    }
}

impl Shares {
    pub fn of(each: Duration) -> Self {
        Self {
            each,
            by_owner: Mutex::default(),
        }
    }

    /// Tells `read` how much time is left to `owner`, and charges it for what it takes.
    pub fn spend<T>(&self, owner: u32, read: impl FnOnce(Duration) -> T) -> T {
        let left = self.update(owner, |account| account.readers += 1);
        let result = read(left);
        self.update(owner, |account| account.readers -= 1);
        result
    }

    fn update(&self, owner: u32, change: impl FnOnce(&mut Account)) -> Duration {
        let mut accounts = lock(&self.by_owner);
        let account = accounts.entry(owner).or_insert_with(|| Account {
            spent: Duration::ZERO,
            readers: 0,
            counted_until: Instant::now(),
        });
        account.update_spent();
        change(account);
        self.each.saturating_sub(account.spent)
    }
}
