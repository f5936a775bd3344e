//! The word of a fence or a semaphore, which other devices and processes may share.

use gpu_core::memory::Allocation;
use gpu_core::os::pages;
use gpu_core::{Error, Result};
use parking_lot::Mutex;
use std::fs::File;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

const BYTES: u64 = size_of::<AtomicU64>() as u64;

/// A word in a file.
struct SharedWord {
    file: File,
    memory: Allocation,
}

fn refused(error: std::io::Error) -> Error {
    Error::Invalid(format!("the system refuses a file descriptor: {error}"))
}

impl SharedWord {
    fn open(file: File) -> Result<Self> {
        Ok(Self { memory: Allocation::of_file(&file, BYTES)?, file })
    }

    fn word(&self) -> &AtomicU64 {
        // SAFETY: the mapping starts a page and lives as long as this, and all who share it use it as an atomic.
        unsafe { AtomicU64::from_ptr(self.memory.span().start().cast()) }
    }
}

#[derive(Default)]
struct Shares {
    lasting: Option<SharedWord>,
    /// It hides the other until the next wait or reset.
    temporary: Option<SharedWord>,
}

impl Shares {
    fn current(&self) -> Option<&SharedWord> {
        self.temporary.as_ref().or(self.lasting.as_ref())
    }
}

/// One word, which is its own until it is exported or another is imported.
#[derive(Default)]
pub struct Payload {
    own: AtomicU64,
    /// Spares all others the lock.
    is_shared: AtomicBool,
    shares: Mutex<Shares>,
}

impl std::fmt::Debug for Payload {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.with(|word| word.fmt(f))
    }
}

impl Payload {
    pub(crate) fn new(value: u64) -> Self {
        Self { own: value.into(), ..Self::default() }
    }

    /// Uses the word that counts now.
    #[inline]
    pub(crate) fn with<T>(&self, work: impl FnOnce(&AtomicU64) -> T) -> T {
        if !self.is_shared.load(Acquire) {
            return work(&self.own);
        }
        let shares = self.shares.lock();
        work(shares.current().map_or(&self.own, SharedWord::word))
    }

    /// Ends a temporary import.
    #[inline]
    pub(crate) fn restore(&self) {
        if self.is_shared.load(Acquire) {
            self.shares.lock().temporary = None;
        }
    }

    /// Moves the word to a file, so that it can be exported. Nothing uses it yet.
    pub fn make_exportable(&mut self) -> Result<()> {
        let shared = SharedWord::open(pages::new_file(BYTES).map_err(refused)?)?;
        shared.word().store(*self.own.get_mut(), Release);
        self.shares.get_mut().lasting = Some(shared);
        *self.is_shared.get_mut() = true;
        Ok(())
    }

    /// A new descriptor of its file.
    pub fn export(&self) -> Result<i32> {
        let shares = self.shares.lock();
        let unfit = || Error::Invalid("a fence or a semaphore was not made to be exported".into());
        pages::export(&shares.current().ok_or_else(unfit)?.file).map_err(refused)
    }

    /// Uses the word in `file` from now on.
    pub fn import(&self, file: File, is_temporary: bool) -> Result<()> {
        let shared = Some(SharedWord::open(file)?);
        let mut shares = self.shares.lock();
        if is_temporary {
            shares.temporary = shared;
        } else {
            *shares = Shares { lasting: shared, temporary: None };
        }
        self.is_shared.store(true, Release);
        Ok(())
    }
}
