//! The back end: one worker owns a tile at a time, so pixels need no lock.
//!
//! The worker brings the attachments into its tile buffer, reads the tile's triangles in order, turns them into
//! quads, has the draw's routines test and shade those, and stores the attachments.

mod blocks;
mod coarse_depth;
mod coverage;
mod deferred;
mod edges;
mod near_first;
mod overwritten;
mod painter;
mod primitives;
mod quads;
mod set_up;
mod spans;
mod worker;
mod worklist;

pub use worker::TileWorker;
