//! The layout of a structure: a tree with eight children to a node. Every link is an index, which is checked on use.
//!
//! Serialized structures hold these bytes, so any change here needs a new [`crate::Version::FORMAT`]. All numbers are
//! little-endian.
//!
//! | Part | Bytes | Contents |
//! |---|---|---|
//! | Header | 64 | The [`Kind`], the number of items and the number of nodes, a word each; then zeros |
//! | Items | 44, 8 or 112 each | One for each primitive, active or not |
//! | Gap | 32 to 95 | Zeros, up to a multiple of 64. A vector load from the last item ends here |
//! | Nodes | 224 each | [`Node`]s. The first is the root, and a child comes after its parent |
//!
//! - A leaf of `n` triangles is eleven rows of `n` words: the [`Id`]s, and then x, y and z of each of the three
//!   vertices. So it needs no padding, and each row is one load.
//! - A box is a leaf of its own, with only an [`Id`]. Its bounds are those in its parent.
//! - An instance is a leaf of its own, a [`Record`]. Records keep the order of the input.

use crate::Instance;
use crate::bytes::{Bytes, Place};
use bytemuck::{Pod, Zeroable};
use gpu_core::directory::{Directory, SLOTS};
use gpu_core::limits::MAX_SIGNED_RANGE;
use gpu_core::memory::prefetch;

/// The children of a node, and the most triangles of a leaf.
pub const WIDTH: usize = 8;
/// The most nodes from the root to a leaf.
pub const MAX_DEPTH: u32 = 14;
const HEADER_BYTES: u64 = 64;
const GAP_BYTES: u64 = 32;

/// The room for a structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Structure {
    /// Its device address, a multiple of [`Self::ALIGNMENT`].
    pub address: u64,
    /// The most bytes that it may take.
    pub size: u64,
}

impl Structure {
    /// Of the address.
    pub const ALIGNMENT: u64 = 256;
    /// The bits of an instance's reference that are its address. The others are only kept, so a handle may use them.
    pub const ADDRESS_BITS: u64 = ((SLOTS as u64) << 32) - Self::ALIGNMENT;
    /// The most geometries of a structure, and the most instances.
    pub const MAX_GEOMETRIES: u32 = (1 << 24) - 1;
    /// The most primitives that a size can be asked for. Far fewer fill the largest buffer.
    pub const MAX_PRIMITIVES: u32 = (1 << 29) - 1;

    /// # Safety
    /// Work is marked as running in `directory` while the result is in use.
    pub(crate) unsafe fn bytes(self, directory: &Directory) -> Bytes {
        // SAFETY: work is marked as running in `directory` while the result is in use.
        unsafe { Place::Device(self.address).bytes(directory) }.take(self.size.min(MAX_SIGNED_RANGE))
    }
}

/// What a structure holds. The numbers spell a word, so that stray bytes are seldom taken for a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Kind {
    /// A bottom level of triangles.
    Triangles = u32::from_le_bytes(*b"tris"),
    /// A bottom level of boxes.
    Boxes = u32::from_le_bytes(*b"boxs"),
    /// A top level.
    Instances = u32::from_le_bytes(*b"inst"),
}

impl Kind {
    #[inline(always)]
    fn item_bytes(self) -> u64 {
        match self {
            Self::Triangles => (size_of::<Id>() + size_of::<[[f32; 3]; 3]>()) as u64,
            Self::Boxes => size_of::<Id>() as u64,
            Self::Instances => size_of::<Record>() as u64,
        }
    }

    pub(crate) fn leaf_size(self) -> usize {
        if self == Self::Triangles { WIDTH } else { 1 }
    }

    #[inline(always)]
    fn nodes_offset(self, items: u64) -> u64 {
        (HEADER_BYTES + items * self.item_bytes() + GAP_BYTES + 63) & !63
    }

    #[inline(always)]
    fn size(self, items: u64, nodes: u64) -> u64 {
        self.nodes_offset(items) + nodes * size_of::<Node>() as u64
    }

    /// The most bytes that a structure of so many primitives takes.
    pub fn max_size(self, primitives: u64) -> u64 {
        // A node with a node among its children is full, and any other has more primitives than a leaf. Of triangles a
        // chain has the most nodes, one for every seven. Else it is a node for each pair, and one for every seven of those.
        let primitives = primitives.min(1 << 48);
        self.size(primitives, 1 + if self == Self::Triangles { primitives / 7 } else { primitives * 4 / 7 })
    }
}

/// A child of a node: the index of a node, or the top bit, three bits of count less one, and the first item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Link(pub u32);

impl Link {
    /// The root is nobody's child, so as a child this stands for none.
    pub const ROOT: Self = Self(0);

    #[inline(always)]
    pub fn leaf(first: usize, count: usize) -> Self {
        Self(1 << 31 | (count as u32 - 1) << 28 | first as u32)
    }

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 >> 31 != 0
    }

    #[inline(always)]
    pub fn first(self) -> u32 {
        self.0 & ((1 << 28) - 1)
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        (self.0 >> 28 & 7) + 1
    }

    /// One word for a triangle of this leaf. The largest structure has fewer than 2^26 of them.
    #[inline(always)]
    pub fn place_of(self, triangle: usize) -> u32 {
        self.first() << 6 | (self.count() - 1) << 3 | triangle as u32
    }

    /// The leaf and the triangle that [`Self::place_of`] has named.
    pub fn at_place(place: u32) -> (Self, usize) {
        let place = place as usize;
        (Self::leaf(place >> 6, (place >> 3 & 7) + 1), place & 7)
    }
}

/// For each axis, the least and the greatest coordinate.
pub type Bounds = [[f32; 2]; 3];

/// Bounds that no ray enters.
pub const NOWHERE: Bounds = [[f32::MAX, f32::MIN]; 3];

/// Eight children, with their [`Bounds`] in rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub planes: [[[f32; WIDTH]; 2]; 3],
    pub links: [Link; WIDTH],
}

impl Node {
    #[inline]
    pub fn bounds(&self, child: usize) -> Bounds {
        std::array::from_fn(|axis| [self.planes[axis][0][child], self.planes[axis][1][child]])
    }

    #[inline]
    pub fn set_bounds(&mut self, child: usize, bounds: Bounds) {
        for (rows, [least, greatest]) in self.planes.iter_mut().zip(bounds) {
            (rows[0][child], rows[1][child]) = (least, greatest);
        }
    }
}

/// Which primitive of which geometry. Both words have bit 30 set: vectors load them beside coordinates, and as
/// denormal floats they would be slow on some CPUs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Id(pub [u32; 2]);

impl Id {
    const NORMAL: u32 = 1 << 30;
    const OPAQUE: u32 = 1 << 24;

    #[inline(always)]
    pub fn new(primitive: u32, geometry: u32, is_opaque: bool) -> Self {
        Self([primitive | Self::NORMAL, geometry | if is_opaque { Self::OPAQUE } else { 0 } | Self::NORMAL])
    }

    #[inline(always)]
    pub fn primitive(self) -> u32 {
        self.0[0] & !Self::NORMAL
    }

    #[inline(always)]
    pub fn geometry(self) -> u32 {
        self.0[1] & (Self::OPAQUE - 1)
    }

    #[inline(always)]
    pub fn is_opaque(self) -> bool {
        self.0[1] & Self::OPAQUE != 0
    }
}

/// An instance: both transforms, and the last sixteen bytes of a `VkAccelerationStructureInstanceKHR`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    pub transforms: Instance,
    /// An instance that no ray can hit has no mask.
    pub index_and_mask: u32,
    pub offset_and_flags: u32,
    pub reference: u64,
}

/// A structure whose items and nodes all lie inside live memory. What they say may be anything.
#[derive(Clone, Copy)]
pub struct Tree {
    pub kind: Kind,
    pub items: u32,
    pub nodes: u32,
    bytes: Bytes,
    first_node: *mut Node,
}

// SAFETY: as for `Bytes`.
unsafe impl Send for Tree {}
// SAFETY: as for `Bytes`.
unsafe impl Sync for Tree {}

impl Tree {
    #[inline(always)]
    fn inside(room: Bytes, kind: Kind, items: u32, nodes: u32) -> Option<Self> {
        let size = kind.size(items.into(), nodes.into());
        let first_node = room.start().wrapping_add(kind.nodes_offset(items.into()) as usize).cast();
        (size <= room.len() && room.start().cast::<Record>().is_aligned()).then(|| Self {
            kind,
            items,
            nodes,
            bytes: room.take(size),
            first_node,
        })
    }

    /// The structure at the start of `room`, if there is one and it fits.
    #[inline(always)]
    pub fn open(room: Bytes) -> Option<Self> {
        let header = room.start().cast::<u32>();
        if room.len() < HEADER_BYTES || !header.is_aligned() {
            return None;
        }
        // SAFETY: the words are inside the room. They are volatile so that what is checked is what is used.
        let (tag, items, nodes) =
            unsafe { (header.read_volatile(), header.add(1).read_volatile(), header.add(2).read_volatile()) };
        let kind = [Kind::Triangles, Kind::Instances, Kind::Boxes].into_iter().find(|&kind| kind as u32 == tag)?;
        Self::inside(room, kind, items, nodes)
    }

    /// The bottom level that an instance's `reference` names.
    ///
    /// # Safety
    /// Work is marked as running in `directory` while the result is in use.
    #[inline(always)]
    pub unsafe fn bottom(directory: &Directory, reference: u64) -> Option<Self> {
        // SAFETY: work is marked as running in `directory` while the result is in use.
        Self::open(unsafe { Place::Device(reference & Structure::ADDRESS_BITS).bytes(directory) })
            .filter(|tree| tree.kind != Kind::Instances)
    }

    /// Writes all but the items and the nodes, if the structure fits.
    pub fn create(room: Bytes, kind: Kind, items: u32, nodes: u32) -> Option<Self> {
        let tree = Self::inside(room, kind, items, nodes)?;
        Self::erase(room);
        room.write(0, [kind as u32, items, nodes]);
        (tree.item_offset(items)..kind.nodes_offset(items.into())).step_by(4).for_each(|at| room.write(at, 0u32));
        Some(tree)
    }

    /// Leaves no structure in `room`, so that every ray misses.
    pub fn erase(room: Bytes) {
        room.write(0, [0u8; HEADER_BYTES as usize]);
    }

    /// All its bytes.
    pub fn bytes(&self) -> Bytes {
        self.bytes
    }

    /// Where a walk begins. The root is passed by if it has one child whose own test is enough.
    #[inline(always)]
    pub fn entry(&self) -> Link {
        match (self.kind, self.items as usize) {
            (Kind::Instances, count @ 1) | (Kind::Triangles, count @ 1..=WIDTH) => Link::leaf(0, count),
            _ => Link::ROOT,
        }
    }

    /// An aligned pointer that is valid as long as the tree.
    #[inline(always)]
    pub fn node_at(&self, index: u32) -> Option<*mut Node> {
        (index < self.nodes).then(|| self.first_node.wrapping_add(index as usize))
    }

    /// Starts fetching the first lines of what `link` names.
    #[inline(always)]
    pub fn prefetch(&self, link: Link) {
        let leaf = self.bytes.start().wrapping_add(self.item_offset(link.first()) as usize);
        let start = if link.is_leaf() { leaf } else { self.first_node.wrapping_add(link.0 as usize).cast() };
        (0..4).for_each(|line| prefetch(start.wrapping_add(64 * line)));
    }

    #[inline]
    pub fn node(&self, index: u32) -> Option<Node> {
        // SAFETY: the node is inside the tree.
        self.node_at(index).map(|node| unsafe { node.read() })
    }

    #[inline]
    pub fn set_node(&self, index: u32, node: Node) {
        // SAFETY: the node is inside the tree.
        self.node_at(index).into_iter().for_each(|place| unsafe { place.write(node) });
    }

    #[inline(always)]
    fn item_offset(&self, index: u32) -> u64 {
        HEADER_BYTES + u64::from(index) * self.kind.item_bytes()
    }

    #[inline(always)]
    fn record_offset(&self, index: u32) -> Option<u64> {
        (self.kind == Kind::Instances && index < self.items).then(|| self.item_offset(index))
    }

    #[inline(always)]
    pub fn record(&self, index: u32) -> Option<Record> {
        self.bytes.read(self.record_offset(index)?)
    }

    pub fn set_record(&self, index: u32, record: Record) {
        self.record_offset(index).into_iter().for_each(|offset| self.bytes.write(offset, record));
    }

    /// The triangles or the box that `link` names.
    #[inline(always)]
    pub fn leaf(&self, link: Link) -> Option<Leaf> {
        let start = self.bytes.start().wrapping_add(self.item_offset(link.first()) as usize).cast();
        let leaf = Leaf { start, count: link.count() as usize, has_vertices: self.kind == Kind::Triangles };
        (link.first() + link.count() <= self.items).then_some(leaf)
    }
}

/// Rows of `count` words, inside a tree.
#[derive(Clone, Copy)]
pub struct Leaf {
    start: *mut u32,
    pub count: usize,
    has_vertices: bool,
}

impl Leaf {
    #[inline(always)]
    fn word(self, row: usize, lane: usize) -> *mut u32 {
        self.start.wrapping_add(row * self.count + lane % WIDTH)
    }

    #[inline(always)]
    pub fn id(self, lane: usize) -> Id {
        // SAFETY: every item has two words, and the gap has room for the lanes past the count.
        unsafe { Id([self.word(0, lane).read_volatile(), self.word(1, lane).read_volatile()]) }
    }

    #[inline(always)]
    pub fn set_id(self, lane: usize, id: Id) {
        // SAFETY: as in `id`.
        (0..2).for_each(|row| unsafe { self.word(row, lane).write(id.0[row]) });
    }

    /// One coordinate of one vertex of each triangle. Lanes past the count hold what follows.
    ///
    /// # Safety
    /// The leaf is of triangles, and `vertex` and `axis` are below 3.
    #[inline(always)]
    pub unsafe fn coordinates(self, vertex: usize, axis: usize) -> [f32; WIDTH] {
        // SAFETY: the row is one of the leaf's, and the gap has room for the lanes past the count.
        unsafe { self.word(2 + 3 * vertex + axis, 0).cast::<[f32; WIDTH]>().read() }
    }

    /// One of [`Self::coordinates`].
    ///
    /// # Safety
    /// As there.
    #[inline(always)]
    pub unsafe fn coordinate(self, vertex: usize, axis: usize, lane: usize) -> f32 {
        // SAFETY: as in `coordinates`.
        unsafe { self.word(2 + 3 * vertex + axis, lane).cast::<f32>().read() }
    }

    #[inline(always)]
    pub fn set_vertices(self, lane: usize, vertices: &[[f32; 3]; 3]) {
        assert!(self.has_vertices);
        for (row, coordinate) in (2..).zip(vertices.as_flattened()) {
            // SAFETY: as in `coordinates`.
            unsafe { self.word(row, lane).write(coordinate.to_bits()) };
        }
    }
}
