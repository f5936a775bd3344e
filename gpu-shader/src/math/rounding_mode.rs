//! The ways to round.

/// Which of its two neighbours a result takes that its type cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// The nearer, and the even one in a tie.
    #[default]
    Nearest,
    /// The one of lesser magnitude.
    TowardZero,
    /// The greater.
    Up,
    /// The lesser.
    Down,
}
