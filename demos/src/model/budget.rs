//! Counts the memory that a model unpacks to, so that a small file cannot take all there is.

use anyhow::{Result, ensure};
use std::cell::Cell;

const MAX_GIB: usize = 8;

#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    /// To be called before `count` things of `size` bytes are made.
    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let total = self.0.get().saturating_add(count.saturating_mul(size));
        ensure!(total <= MAX_GIB << 30, "it unpacks to more than the limit of {MAX_GIB} GiB");
        self.0.set(total);
        Ok(())
    }
}
