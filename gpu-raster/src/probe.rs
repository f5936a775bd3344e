//! Where in a pixel a primitive is looked for.

use crate::bounds::sample_reach;
use gpu_core::state::SampleLocations;
use gpu_shader::routine::fragment::Outline;
use gpu_shader::routine::vertex::SUBPIXELS;

/// How much larger than a pixel the square is that a conservative triangle has to touch, on each side and in
/// subpixels. Snapping moves a corner by less than this.
pub const OVERESTIMATE: i32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// At the standard location of each sample.
    Standard,
    /// At these.
    Custom(SampleLocations),
    /// At the centre, which decides for all samples.
    Centre,
    /// Anywhere, and then all samples are covered.
    Anywhere,
}

impl Probe {
    pub fn new(outline: Outline, locations: Option<SampleLocations>) -> Self {
        match locations {
            _ if outline.is_conservative => Self::Anywhere,
            _ if outline.by_pixel => Self::Centre,
            Some(locations) => Self::Custom(locations),
            None => Self::Standard,
        }
    }

    /// The lowest and the highest coordinate inside a pixel that may be looked at, in subpixels.
    pub fn reach(&self, samples: u32) -> [i32; 2] {
        match self {
            Self::Standard => sample_reach(samples),
            Self::Custom(_) => [0, SUBPIXELS - 1],
            Self::Centre => sample_reach(1),
            Self::Anywhere => [-OVERESTIMATE, SUBPIXELS + OVERESTIMATE],
        }
    }
}
