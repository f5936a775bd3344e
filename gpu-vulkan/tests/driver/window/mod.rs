//! Presentation to window systems of the tests' own, and real programs through the real loader.

mod chain;
mod headless;
mod programs;
mod servers;
mod wayland;
mod x11;
