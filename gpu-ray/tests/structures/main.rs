//! Structures are built, copied, damaged and walked, and the hits compared with a search through every primitive.

mod copies;
mod damage;
mod flags;
mod hits;
mod inputs;
mod shapes;
mod single;

use bytemuck::{NoUninit, Zeroable};
use gpu_core::directory::{BufferEntry, Directory};
use gpu_core::memory::{Allocation, Backing};
use gpu_core::vk;
use gpu_ray::*;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use single::*;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

type Triangle = [[f32; 3]; 3];

const IDENTITY: Matrix = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
const VERSION: [u8; 16] = *b"a driver's UUID ";

static DIRECTORY: LazyLock<Arc<Directory>> = LazyLock::new(|| Directory::new().unwrap());

struct Buffer(Arc<Allocation>, BufferEntry);

impl Buffer {
    fn new(size: u64) -> Self {
        Self::at_start_of(Allocation::new(size).unwrap(), size)
    }

    fn at_start_of(memory: Allocation, size: u64) -> Self {
        let memory = Arc::new(memory);
        let addressed = Backing::from(memory.clone()).range(0, size).unwrap();
        Self(memory, BufferEntry::addressable(&DIRECTORY, addressed).unwrap())
    }

    fn of<T: NoUninit>(items: &[T]) -> Self {
        let mut buffer = Self::new(size_of_val(items) as u64);
        buffer.bytes().copy_from_slice(bytemuck::cast_slice(items));
        buffer
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: a test runs nothing while it holds the bytes.
        unsafe { self.0.span().bytes_mut() }
    }

    fn place(&self) -> Place {
        Place::Device(self.1.address())
    }

    fn room(&self) -> Structure {
        Structure { address: self.1.address(), size: self.0.span().len() as u64 }
    }

    fn measure(&self, property: Property) -> u64 {
        // SAFETY: the buffer is live.
        unsafe { property.of(&DIRECTORY, self.room()) }
    }

    fn geometry(&self, shape: Shape, stride: u32, count: usize) -> Geometry {
        let range = Range::default().primitive_count(count as u32);
        Geometry { shape, data: self.place(), stride, is_opaque: true, range }
    }

    fn as_triangles(&self) -> Geometry {
        let format = VertexFormat::new(vk::Format::R32G32B32_SFLOAT).unwrap();
        self.geometry(Shape::Triangles { format, indices: None, transform: None }, 12, self.0.span().len() / 36)
    }
}

/// So many threads, and whether they keep to the plain instructions.
#[derive(Clone, Copy)]
struct Crew(usize, bool);

impl Threads for Crew {
    fn share(&self, count: usize, work: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| {
            (1..count.min(self.0)).for_each(|_| _ = scope.spawn(work));
            work();
        });
    }

    fn is_plain(&self) -> bool {
        self.1
    }
}

fn run(geometries: &[Geometry], source: Option<&Buffer>, target: &Buffer, crew: Crew) -> gpu_core::Result<()> {
    let (kind, source, _running) = (geometries[0].shape.kind(), source.map(Buffer::room), DIRECTORY.begin_work());
    let build = Build { kind, geometries: geometries.into(), source, target: target.room(), is_hasty: false };
    // SAFETY: work is marked as running, and all places are device addresses.
    unsafe { Build::run_all(&[build], &DIRECTORY, &crew) }
}

fn build_with(geometries: &[Geometry], crew: Crew) -> Buffer {
    let count = geometries.iter().map(|geometry| u64::from(geometry.range.primitive_count)).sum();
    let target = Buffer::new(geometries[0].shape.kind().max_size(count));
    run(geometries, None, &target, crew).unwrap();
    target
}

fn build(geometries: &[Geometry]) -> Buffer {
    build_with(geometries, Crew(1, false))
}

fn mesh(triangles: &[Triangle], is_opaque: bool) -> Buffer {
    build(&[Geometry { is_opaque, ..Buffer::of(triangles).as_triangles() }])
}

fn boxes(corners: &[[[f32; 3]; 2]]) -> Buffer {
    build(&[Buffer::of(corners).geometry(Shape::Boxes, 24, corners.len())])
}

fn transfer(transfer: Transfer) -> gpu_core::Result<()> {
    let _running = DIRECTORY.begin_work();
    // SAFETY: work is marked as running, and all places are device addresses.
    unsafe { transfer.run(&DIRECTORY) }
}

fn serialized(structure: &Buffer) -> Buffer {
    let bytes = Buffer::new(structure.measure(Property::SerializedSize));
    transfer(Transfer::Serialize(structure.room(), bytes.place(), Version::of(VERSION))).unwrap();
    bytes
}

/// A `VkAccelerationStructureInstanceKHR`.
fn instance(bottom: &Buffer, matrix: Matrix, index_and_mask: u32, offset_and_flags: u32) -> [u64; 8] {
    let [a, b, c, d, e, f] = bytemuck::cast(matrix);
    [a, b, c, d, e, f, bytemuck::cast([index_and_mask, offset_and_flags]), bottom.1.address()]
}

fn scene(instances: &[[u64; 8]]) -> Buffer {
    build(&[Buffer::of(instances).geometry(Shape::Instances, 64, instances.len())])
}

fn alone(bottom: &Buffer) -> Buffer {
    scene(&[instance(bottom, IDENTITY, 0xff << 24, 0)])
}

fn ray(top: &Buffer, origin: [f32; 3], direction: [f32; 3]) -> Ray {
    Ray { origin, direction, t_min: 0.0, t_max: 1e30, structure: bytemuck::cast(top.1.address()), flags: 0, mask: 0xff }
}

fn with_scenes<T>(work: impl FnOnce(Scenes) -> T) -> T {
    let (stop, _running) = (AtomicBool::new(false), DIRECTORY.begin_work());
    // SAFETY: work is marked as running.
    work(unsafe { Scenes::new(&DIRECTORY, &stop) })
}

fn trace(scenes: Scenes, rays: [Ray; 8]) -> [Hit; 8] {
    let Walks { rays, committed, candidates, .. } = &mut *walks_of(rays);
    let progress = &mut Progress::zeroed();
    progress.start(0xff);
    let non_opaque = NonOpaque::Accept;
    assert_eq!(
        Search { scenes, rays, lanes: 0xff, more_flags: 0, non_opaque, committed, candidates, progress }.proceed(),
        0
    );
    std::array::from_fn(|lane| hit_of(committed, lane))
}

fn closest(ray: Ray) -> Hit {
    with_scenes(|scenes| trace(scenes, [ray; 8])[0])
}

/// Every candidate of a walk that confirms none, and what it commits by itself.
fn candidates(ray: Ray) -> (Vec<Hit>, Hit) {
    let mut walks = walks_of([ray; 8]);
    let all = with_scenes(|scenes| std::iter::from_fn(|| next_candidate(&mut walks, scenes)).collect());
    (all, hit_of(&walks.committed, 0))
}

fn point(rng: &mut SmallRng, reach: f32) -> [f32; 3] {
    [(); 3].map(|()| rng.random_range(-reach..reach))
}

fn plus(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [0, 1, 2].map(|axis| a[axis] + b[axis])
}

fn soup(rng: &mut SmallRng, count: usize) -> Vec<Triangle> {
    let size = 2.0 / (count as f32 + 1.0).cbrt();
    (0..count).map(|_| [point(rng, 1.0); 3].map(|centre| plus(centre, point(rng, size)))).collect()
}

fn random_ray(rng: &mut SmallRng, top: &Buffer) -> Ray {
    let (from, to) = (point(rng, 2.0), point(rng, 1.0));
    ray(top, from, plus(to, from.map(|x| -x)))
}

fn random_matrix(rng: &mut SmallRng) -> Matrix {
    IDENTITY.map(|row| row.map(|one| one + rng.random_range(-0.4..0.4)))
}

fn seeds(usual: u64) -> impl Iterator<Item = SmallRng> {
    (0..std::env::var("TILEPIPE_TEST_SEEDS").map_or(usual, |text| text.parse().unwrap())).map(SmallRng::seed_from_u64)
}

/// Meets the ray from the origin along z at `t = z`, and faces it.
fn wall(z: f32) -> Triangle {
    [[-1.0, -1.0, z], [-1.0, 3.0, z], [3.0, -1.0, z]]
}

fn along_z(top: &Buffer) -> Ray {
    ray(top, [0.0; 3], [0.0, 0.0, 1.0])
}
