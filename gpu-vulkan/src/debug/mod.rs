//! `VK_EXT_debug_utils`: messengers, the names of objects, and labels among commands.

pub mod labels;
pub mod markers;
pub mod messenger;
pub mod names;
