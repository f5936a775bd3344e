//! Buffers, images and their views: shapes laid over memory, which they keep in place.

mod buffer;
mod host;
mod image;
mod sparse;
mod view;

pub use buffer::Buffer;
pub use image::Image;
pub(crate) use image::Region;
pub use sparse::SparseBind;
pub use view::{BufferView, ImageView};
pub(crate) use view::{Planes, view_of_blocks};
