//! How the elements of a draw form primitives, after "Primitive Topologies" in the Vulkan specification.

use gpu_core::limits::MAX_PATCH_VERTICES;
use gpu_core::{Error, Result, vk};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Topology {
    corners: u8,
    /// The elements that a primitive spans, adjacent ones included, and those from its first to the next one's.
    span: u8,
    step: u8,
    is_fan: bool,
    /// Whether a shader takes the primitives, with every vertex that they span.
    pub is_whole: bool,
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
            Kind::PATCH_LIST => return Err(Error::Invalid("patches need tessellation shaders".into())),
            other => return Err(Error::Unsupported(format!("the topology {other:?}"))),
        };
        Ok(Self { corners, span, step, is_fan: topology == Kind::TRIANGLE_FAN, is_whole: false, provoking_last })
    }

    pub fn list(corners: u8, provoking_last: bool) -> Self {
        Self { corners, span: corners, step: corners, is_fan: false, is_whole: false, provoking_last }
    }

    pub fn strip(corners: u8, provoking_last: bool) -> Self {
        Self { step: 1, ..Self::list(corners, provoking_last) }
    }

    pub fn patches(control_points: u32) -> Result<Self> {
        match control_points {
            1..=MAX_PATCH_VERTICES => Ok(Self::list(control_points as u8, false).whole()),
            _ => Err(Error::Invalid(format!(
                "patches of {control_points} control points; they have 1 to {MAX_PATCH_VERTICES}"
            ))),
        }
    }

    pub fn whole(self) -> Self {
        Self { is_whole: true, ..self }
    }

    /// How many vertices an assembly lists for each primitive.
    pub fn width(self) -> usize {
        if self.is_whole { self.span.into() } else { 3 }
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

    /// The vertices that [`Self::connect`] gave, in the order of the specification, as many as there are corners.
    #[inline]
    pub fn in_order(self, [provoking, b, c]: [u32; 3]) -> [u32; 3] {
        if self.corners == 2 || self.provoking_last { [b, c, provoking] } else { [provoking, b, c] }
    }

    /// Appends every vertex of primitive `nth` of a strip, as a shader sees them. `element` gives the strip's elements
    /// by their distance from the first that the primitive spans, and `None` past its end.
    pub fn gather(self, element: impl Fn(i32) -> Option<u32>, nth: u32, hub: u32, out: &mut Vec<u32>) {
        let at = |distance| element(distance).unwrap_or(0);
        if self.is_list() || self.corners < 3 {
            return out.extend((0..self.span.into()).map(at));
        }
        if self.span == 3 {
            return out.extend(self.in_order(self.connect(&[0, 1, 2].map(at), nth, hub)));
        }
        // Two neighbours are corners of the triangles before and after, where the strip has those.
        let (before, after) = (if nth == 0 { 1 } else { -2 }, if element(7).is_some() { 6 } else { 5 });
        out.extend(
            match (nth % 2, self.provoking_last) {
                (0, _) => [0, before, 2, after, 4, 3],
                (_, false) => [0, 3, 4, after, 2, before],
                (_, true) => [2, before, 0, 3, 4, after],
            }
            .map(at),
        );
    }
}
