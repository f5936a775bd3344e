//! Drives the engine through `Executor`, and compares what it draws with references that share no code with it.

mod blending;
mod coverage;
mod depth_stencil;
mod determinism;
mod formats;
mod glsl;
mod harness;
mod interpolation;
mod multisample;
mod passes;
mod primitives;
mod reference;
mod robustness;
mod sampling;
mod transfers;
mod views;
