//! The front end: from draws to triangles that are sorted into tiles.
//!
//! A pass's primitives are cut into chunks, a big draw into many and many small ones into one. A worker takes a chunk,
//! shades each distinct vertex once, rejects what covers nothing, clips what it must, and bins the rest.
//! Only the vertices of surviving triangles are kept.
//!
//! A chunk's size is bounded by what it may make, not by what it takes. Where a shader declares its most, as geometry and
//! mesh shaders do, that is a primitive's weight. Where it decides as it runs, it runs ahead in a `wave`.

mod assemble;
pub mod capture;
pub mod chunker;
mod clip;
mod corners;
mod cull;
mod expand;
mod figures;
mod line;
mod meshes;
mod order;
mod outlet;
mod patches;
mod piece;
mod shaded;
mod sieve;
mod sink;
mod strips;
mod triangles;
pub mod wave;
pub mod work;
pub mod worker;
