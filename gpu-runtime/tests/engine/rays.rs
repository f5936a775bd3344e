//! Ray queries and ray-tracing pipelines. Rays run along z from the centres of unit squares, into walls and boxes.

mod limits;
mod queries;
mod regrouping;
mod stages;

use crate::harness::*;
use bytemuck::Pod;
use gpu_core::Result;
use gpu_core::descriptor::Descriptor;
use gpu_core::directory::BufferEntry;
use gpu_core::memory::Allocation;
use gpu_ray::{Build, Geometry, Place, Range, Shape, Structure, Threads, VertexFormat};
use gpu_runtime::rays::{BindingTable, Group, HANDLE_BYTES, HitGroup, RayPipeline, TableRegion};
use gpu_runtime::{Backend, Config, Engine, Executor, Label};
use gpu_shader::Shader;
use std::sync::Arc;

/// The device address of a copy of `items`, which is never freed.
fn addressed<T: Pod>(items: &[T]) -> u64 {
    let memory = Allocation::holding(bytemuck::cast_slice(items)).unwrap();
    Box::leak(Box::new(BufferEntry::addressable(&DIRECTORY, memory.into()).unwrap())).address()
}

struct ThisThread;

impl Threads for ThisThread {
    fn share(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }

    fn is_plain(&self) -> bool {
        false
    }
}

fn structure<T: Pod>(shape: Shape, items: &[T], primitives: usize, is_opaque: bool) -> u64 {
    let (kind, range) = (shape.kind(), Range::default().primitive_count(primitives as u32));
    let size = kind.max_size(primitives as u64);
    let target = Structure { address: addressed(&vec![0u8; size as usize]), size };
    let geometry =
        Geometry { shape, data: Place::Device(addressed(items)), stride: size_of::<T>() as u32, is_opaque, range };
    let build = Build { kind, geometries: vec![geometry], source: None, target, is_hasty: false };
    let _running = DIRECTORY.begin_work();
    // SAFETY: the work is marked as running.
    unsafe { Build::run_all(&[build], &DIRECTORY, &ThisThread) }.unwrap();
    target.address
}

/// An instance that covers `width` columns from `x` on, and the first 64 rows.
#[derive(Clone, Copy)]
struct Thing {
    x: u32,
    width: u32,
    z: f32,
    /// A box of depth one, or else two triangles.
    is_box: bool,
    is_opaque: bool,
    group: u32,
}

fn wall(x: u32, width: u32, z: f32) -> Thing {
    Thing { x, width, z, is_box: false, is_opaque: true, group: 0 }
}

/// The address of a structure in which thing `i` has the custom index `100 + i`.
fn scene(things: &[Thing]) -> u64 {
    let instance = |(index, thing): (u32, &Thing)| {
        let format = VertexFormat::new(vk::Format::R32G32B32_SFLOAT).unwrap();
        let corners = [[0, 0], [1, 0], [0, 64], [1, 0], [1, 64], [0, 64]].map(|[x, y]| [x as f32, y as f32, 0.0]);
        let triangles = Shape::Triangles { format, indices: None, transform: None };
        let bottom = match thing.is_box {
            true => structure(Shape::Boxes, &[[0.0f32, 0.0, 0.0, 1.0, 64.0, 1.0]], 1, thing.is_opaque),
            false => structure(triangles, &corners, 2, thing.is_opaque),
        };
        let rows = [[thing.width as f32, 0.0, 0.0, thing.x as f32], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, thing.z]];
        let rest = [0xff << 24 | (100 + index), thing.group, bottom as u32, (bottom >> 32) as u32];
        [rows.map(|row| row.map(f32::to_bits)).as_slice(), &[rest]].concat().try_into().unwrap()
    };
    let instances: Vec<[[u32; 4]; 4]> = (0..).zip(things).map(instance).collect();
    structure(Shape::Instances, &instances, things.len(), false)
}

fn descriptor_of(structure: u64) -> Descriptor {
    Descriptor::of_buffer(structure, 0)
}

const PRELUDE: &str = "
    #extension GL_EXT_ray_tracing : require
    #extension GL_EXT_debug_printf : require
    #extension GL_KHR_shader_subgroup_ballot : require
    layout(binding = 0) uniform accelerationStructureEXT scene;
    layout(binding = 1) buffer Results { vec4 results[]; };
    #define RESULT results[(gl_LaunchIDEXT.z * gl_LaunchSizeEXT.y + gl_LaunchIDEXT.y) * gl_LaunchSizeEXT.x + gl_LaunchIDEXT.x]
    #define TRACE(flags, miss, at) traceRayEXT(scene, flags, 0xff, 0, 1, miss, vec3(at, 0), 0.5, vec3(0, 0, 1), 50, 0)
    #define HERE (vec2(gl_LaunchIDEXT.xy) + 0.5)
    #define RECORD layout(shaderRecordEXT) buffer Record { float record; };
";

/// A shader whose `vec4 payload` comes in or goes out, as its stage has it.
fn source(stage: Stage, declarations: &str, body: &str) -> String {
    let payload = match stage {
        Stage::RayGeneration => "layout(location = 0) rayPayloadEXT vec4 payload;",
        Stage::Callable => "layout(location = 0) callableDataInEXT vec4 payload;",
        Stage::Intersection => "",
        _ => "layout(location = 0) rayPayloadInEXT vec4 payload;",
    };
    format!("{PRELUDE} {payload}\n{declarations}\nvoid main() {{ {body} }}")
}

/// A pipeline in the making, with one entry of the binding table for each group.
#[derive(Clone, Default)]
struct Program {
    shaders: Vec<Shader>,
    groups: Vec<Group>,
}

impl Program {
    fn new(declarations: &str, body: &str) -> Self {
        Self::default().general(Stage::RayGeneration, declarations, body)
    }

    /// Traces one ray with these flags, and gives its payload.
    fn tracing(flags: &str) -> Self {
        Self::new("", &format!("payload = vec4(0); TRACE({flags}, 0, HERE); RESULT = payload;"))
    }

    fn add(&mut self, stage: Stage, declarations: &str, body: &str) -> u32 {
        self.shaders.push(glsl(stage, &source(stage, declarations, body)));
        self.shaders.len() as u32 - 1
    }

    fn general(mut self, stage: Stage, declarations: &str, body: &str) -> Self {
        let shader = self.add(stage, declarations, body);
        self.groups.push(Group::General(shader));
        self
    }

    /// The bodies of a closest-hit, an any-hit and an intersection shader. An empty one is left out.
    fn hit(mut self, declarations: &str, [closest, any, intersection]: [&str; 3]) -> Self {
        let mut add = |stage, body: &str| (!body.is_empty()).then(|| self.add(stage, declarations, body));
        let (closest, any) = (add(Stage::ClosestHit, closest), add(Stage::AnyHit, any));
        let group = HitGroup { closest, any, intersection: add(Stage::Intersection, intersection) };
        self.groups.push(Group::Hit(group));
        self
    }

    /// The entry of group `i` has the record `10 + i`.
    fn link(&self) -> (RayPipeline, BindingTable) {
        let pipeline = RayPipeline::new(Label::default(), self.shaders.clone(), self.groups.clone(), &[], 0).unwrap();
        let region = |stage: Option<Stage>| {
            let mut entries = Vec::new();
            for (index, group) in (0..).zip(&self.groups) {
                let own = if let Group::General(i) = *group { Some(self.shaders[i as usize].stage()) } else { None };
                if own == stage {
                    entries.extend(pipeline.handle(index).unwrap());
                    entries.extend((10.0 + index as f32).to_ne_bytes().repeat(4));
                }
            }
            TableRegion { address: addressed(&entries), stride: HANDLE_BYTES as u64 + 16 }
        };
        let [generation, miss, callable] = [Stage::RayGeneration, Stage::Miss, Stage::Callable].map(Some).map(region);
        let table = BindingTable { generation: generation.address, miss, hit: region(None), callable };
        (pipeline, table)
    }

    fn run_with(&self, scene: u64, size: [u32; 3], change: impl FnOnce(&mut Config)) -> Result<Vec<[f32; 4]>> {
        let (pipeline, table) = self.link();
        launch(&pipeline, &table, scene, size, change)
    }

    /// The results of a row of `width` points, on which the back ends and the plain twin must agree.
    fn run(&self, things: &[Thing], width: u32) -> Vec<[f32; 4]> {
        let scene = scene(things);
        let results = self.run_with(scene, [width, 1, 1], |_| ()).unwrap();
        let plain = |config: &mut Config| (config.backend, config.fast_paths) = (Backend::Interpreter, false);
        assert_same(&self.run_with(scene, [width, 1, 1], plain).unwrap(), &results, "the plain interpreter");
        results
    }
}

fn launch(
    pipeline: &RayPipeline,
    table: &BindingTable,
    scene: u64,
    size: [u32; 3],
    change: impl FnOnce(&mut Config),
) -> Result<Vec<[f32; 4]>> {
    let (mut config, results) =
        (Config::from_env().unwrap(), buffer(&vec![[0f32; 4]; size.iter().product::<u32>() as _]));
    change(&mut config);
    let (resources, _running) = (Resources::of(&[descriptor_of(scene), storage(results)]), DIRECTORY.begin_work());
    // SAFETY: memory is never freed, and the work is marked as running.
    unsafe { Executor::new(Engine::new(config, DIRECTORY.clone())).trace_rays(pipeline, &resources, table, size) }?;
    assert_fenced(results);
    Ok(read(results))
}
