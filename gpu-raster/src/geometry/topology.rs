//! How the elements of a draw form primitives, after "Primitive Topologies" in the Vulkan specification.

use gpu_core::{Error, Result, vk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    corners: u8,
    /// The elements that a primitive spans, adjacent ones included, and those from its first to the next one's.
    span: u8,
    step: u8,
    is_fan: bool,
    pub provoking_last: bool,
}

impl Topology {
    pub fn new(topology: vk::PrimitiveTopology, provoking_last: bool) -> Result<Self> {
        use vk::PrimitiveTopology as Kind;
        let [corners, span, step] = match topology {
            Kind::POINT_LIST => [1, 1, 1],
            Kind::LINE_LIST => [2, 2, 2],
            Kind::LINE_STRIP => [2, 2, 1],
            Kind::LINE_LIST_WITH_ADJACENCY => [2, 4, 4],
            Kind::LINE_STRIP_WITH_ADJACENCY => [2, 4, 1],
            Kind::TRIANGLE_LIST => [3, 3, 3],
            Kind::TRIANGLE_STRIP | Kind::TRIANGLE_FAN => [3, 3, 1],
            Kind::TRIANGLE_LIST_WITH_ADJACENCY => [3, 6, 6],
            Kind::TRIANGLE_STRIP_WITH_ADJACENCY => [3, 6, 2],
            other => return Err(Error::Unsupported(format!("the topology {other:?}"))),
        };
        Ok(Self { corners, span, step, is_fan: topology == Kind::TRIANGLE_FAN, provoking_last })
    }

    pub fn corners(self) -> u32 {
        self.corners.into()
    }

    pub fn span(self) -> u32 {
        self.span.into()
    }

    pub fn step(self) -> u32 {
        self.step.into()
    }

    pub fn is_list(self) -> bool {
        self.span == self.step
    }

    /// The primitives of this many elements with no restart among them.
    #[inline]
    pub fn primitives(self, elements: u32) -> u32 {
        elements.checked_sub(self.span()).map_or(0, |rest| rest / self.step() + 1)
    }

    /// The places where a primitive may start. After a restart, that can be any element.
    #[inline]
    pub fn places(self, elements: u32, restarts: bool) -> u32 {
        if restarts { elements.saturating_sub(self.span() - 1) } else { self.primitives(elements) }
    }

    /// The vertices of primitive `nth` of a strip, from the elements that it spans and the strip's first.
    ///
    /// The provoking vertex comes first. A triangle's others follow in its winding, and a line's are its two ends.
    #[inline(always)]
    pub fn connect(self, own: &[u32], nth: u32, hub: u32) -> [u32; 3] {
        let spacing = usize::from(self.span > self.corners) + 1;
        let (first_provokes, last_provokes) = match self.corners {
            1 => return [own[0]; 3],
            2 => {
                let [from, to] = [own[spacing - 1], own[spacing]];
                ([from, from, to], [to, from, to])
            }
            _ => match [own[0], own[spacing], own[2 * spacing]] {
                [_, b, c] if self.is_fan => ([b, c, hub], [c, hub, b]),
                [a, b, c] if !self.is_list() && nth % 2 == 1 => ([a, c, b], [c, b, a]),
                [a, b, c] => ([a, b, c], [c, a, b]),
            },
        };
        if self.provoking_last { last_provokes } else { first_provokes }
    }
}
