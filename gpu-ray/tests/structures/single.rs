//! One ray, one hit and one walk, which tests read more easily than lanes.

use bytemuck::{Pod, Zeroable};
use gpu_ray::{HitLanes, LANES, RayLanes, Scenes, Walks, kinds};

/// One lane of [`RayLanes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Ray {
    pub origin: [f32; 3],
    pub t_min: f32,
    pub direction: [f32; 3],
    pub t_max: f32,
    pub structure: [u32; 2],
    pub flags: u32,
    pub mask: u32,
}

/// One lane of [`HitLanes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Hit {
    pub kind: u32,
    pub t: f32,
    pub barycentrics: [f32; 2],
    pub is_front: u32,
    pub is_opaque: u32,
    pub primitive: u32,
    pub geometry: u32,
    pub instance: u32,
    pub custom_index: u32,
    pub record_offset: u32,
    pub place: u32,
}

pub fn hit_of(hits: &HitLanes, lane: usize) -> Hit {
    bytemuck::cast(bytemuck::cast::<_, [[u32; LANES]; 12]>(*hits).map(|row| row[lane]))
}

/// Walks of `rays` that have not begun.
pub fn walks_of(rays: [Ray; LANES]) -> Box<Walks> {
    let words: [[u32; 12]; LANES] = bytemuck::cast(rays);
    let mut walks = Box::new(Walks::zeroed());
    walks.rays = bytemuck::cast::<[[u32; LANES]; 12], RayLanes>(std::array::from_fn(|row| words.map(|ray| ray[row])));
    walks.committed = HitLanes { kind: [kinds::NONE; LANES], t: walks.rays.t_max, ..HitLanes::default() };
    walks.status = [Walks::FRESH; LANES];
    walks
}

/// The next candidate of the first lane.
pub fn next_candidate(walks: &mut Walks, scenes: Scenes) -> Option<Hit> {
    (walks.proceed(scenes, 1) != 0).then(|| hit_of(&walks.candidates, 0))
}
