//! Takes eight rays through a structure together.

mod beam;
mod judge;
mod nodes;
mod scenes;
mod search;
mod sort;
mod triangles;
mod walks;

pub use judge::NonOpaque;
pub use scenes::Scenes;
pub use search::{Progress, Search};
pub use walks::Walks;
