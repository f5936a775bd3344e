//! The demos of tilepipe: scenes, a glTF viewer and a window to show them in, on `gpu-api` alone.
//!
//! This crate serves the `tilepipe` command and has no stable interface.

mod camera;
mod mesh;
mod model;
mod picture;
mod player;
mod scene;
mod scenes;
mod sun;
mod window;

pub use model::{Background, BadChoice, Choices, load_model};
pub use picture::PictureFile;
pub use player::Player;
pub use scene::Scene;
pub use scenes::{DEMOS, Demo};
pub use window::{Display, Subject};
