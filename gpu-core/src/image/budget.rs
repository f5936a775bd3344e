//! Limits the memory that the decoded texels of one device take.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Weak;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Memory that can be given up at any time.
pub(super) trait Evictable: Send + Sync {
    /// Gives it all up, and tells the budget.
    fn evict(&self);
}

pub(super) struct Budget {
    limit: u64,
    used: AtomicU64,
    /// Those that use any, in the order in which they began to.
    users: Mutex<VecDeque<Weak<dyn Evictable>>>,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: AtomicU64::new(0), users: Mutex::default() }
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    /// Whether there is any memory to be had at all.
    pub fn allows_any(&self) -> bool {
        self.limit > 0
    }

    pub fn enrol(&self, user: Weak<dyn Evictable>) {
        let mut users = self.users.lock();
        if users.len() == users.capacity() {
            users.retain(|user| user.strong_count() > 0);
        }
        users.push_back(user);
    }

    pub fn charge(&self, bytes: u64) {
        self.used.fetch_add(bytes, Relaxed);
    }

    pub fn refund(&self, bytes: u64) {
        self.used.fetch_sub(bytes, Relaxed);
    }

    /// Evicts the oldest users until the rest fit. The caller holds no lock of any.
    pub fn enforce(&self) {
        while self.used() > self.limit {
            let Some(oldest) = self.users.lock().pop_front() else { return };
            oldest.upgrade().inspect(|user| user.evict());
        }
    }
}
