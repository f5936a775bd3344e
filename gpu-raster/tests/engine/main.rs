//! Drives the engine through `Executor`, and compares what it draws with references that share no code with it.

mod amplification;
mod blending;
mod capture;
mod clipping;
mod coverage;
mod depth_stencil;
mod determinism;
mod formats;
mod fragment_modes;
mod glsl;
mod harness;
mod heavy_stages;
mod interpolation;
mod layers;
mod lines;
mod multisample;
mod outputs;
mod passes;
mod primitives;
mod reference;
mod robustness;
mod sample_shading;
mod sampling;
mod tessellation;
mod transfers;
mod views;
