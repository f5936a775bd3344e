//! Images: where their texels lie, and the decoded texels of those that are compressed.

mod blocks;
mod bricks;
mod budget;
mod caches;
mod decoded;
mod layout;
mod surface;
mod writer;

pub use blocks::{BlockRegion, Blocks};
pub use bricks::Bricks;
pub use caches::Caches;
pub use decoded::{Decoded, PAGE_BLOCKS};
pub use layout::{ImageDesc, ImageLayout, LevelLayout, each_aspect};
pub use surface::Surface;
pub use writer::BlockWriter;
