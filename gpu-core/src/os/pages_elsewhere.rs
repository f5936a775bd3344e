//! What `pages.rs` is for Linux, on the systems where nothing that needs it is offered: see [`super::CAN_SHARE_PAGES`].
#![expect(
    missing_docs,
    clippy::missing_safety_doc,
    reason = "each function is documented there, and only refuses here"
)]

use memmap2::MmapRaw;
use std::fs::File;
use std::io::{Error, ErrorKind, Result};

fn refuse<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, "shared and sparse memory need Linux"))
}

pub fn new_file(_len: u64) -> Result<File> {
    refuse()
}

pub fn export(_: &File) -> Result<i32> {
    refuse()
}

pub unsafe fn import<T>(_descriptor: i32, _accept: impl FnOnce(File) -> Result<T>) -> Result<T> {
    refuse()
}

pub fn always_holds(_: &File, _len: u64) -> bool {
    false
}

pub unsafe fn map_file(_start: *mut u8, _len: usize, _: &File) -> Result<()> {
    refuse()
}

pub unsafe fn map_zeros(_start: *mut u8, _len: usize) -> Result<()> {
    refuse()
}

pub unsafe fn map_again(_start: *mut u8, _len: usize, _from: *mut u8) -> Result<()> {
    refuse()
}

pub fn populate(_: &MmapRaw, _bytes: std::ops::Range<usize>) {}

pub unsafe fn discard(_: &MmapRaw) -> bool {
    false
}
