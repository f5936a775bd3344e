//! A user's [`PixelShader`] as the fragment stage of a pipeline.
//!
//! The stage is a few lines of IR that put the inputs in rows and call Rust, so interpolation, tests and blending are
//! those of every other shader. Its texture requests run the same sampling code too, one at a time.

use super::exchange::{IMAGE_ROWS, VIEW_TYPES, image_rows, load_row, store_row};
use super::{Derivative, Input, PUSH_CONSTANTS, PixelShader, Register, SampleKind, SampleRequest, Sampler};
use crate::environment::Environment;
use crate::fixed::sample::Sampling;
use crate::fixed::texels::{Source, Texels};
use crate::fixed::{image, view::View};
use crate::interface::ResourceKind;
use crate::ir::{Builder, ImageArgs, ImageKind, ImageOp, LANES, Lanes, Lod, Memory, Op, TRUE, Value};
use crate::{Backend, Options, Routine, Scratch};
use gpu_core::descriptor::{self, Descriptor, DescriptorCell, SamplerClass, Texture, ViewClass};
use gpu_core::directory::Directory;
use gpu_core::{Error, Result};
use rustc_hash::FxHashMap;
use std::array::from_fn;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

/// The most input or output registers.
pub(super) const MAX_REGISTERS: usize = 64;

type SampleKey = (ImageOp, ViewClass, SamplerClass, Backend);

/// A user's shader, with what it declared when the stage was made.
pub struct Host {
    pub(super) shader: Box<dyn PixelShader + Send>,
    pub(super) inputs: Vec<Input>,
    pub(super) output_count: usize,
    /// The slot and the kind of each binding in the shader's table.
    pub(super) bindings: Vec<(u32, ResourceKind)>,
    pub(super) push_constant_rows: usize,
    pub(super) routines: RwLock<FxHashMap<SampleKey, Arc<Routine>>>,
    pub(super) failure: Mutex<Option<String>>,
}

impl std::fmt::Debug for Host {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.shader.fmt(f)
    }
}

/// # Safety
/// `host` is a live `Host`, `rows` are as many as it needs, and `push_constants` are in its table.
pub(super) unsafe extern "C" fn shade(host: usize, rows: *mut u8, push_constants: *mut u8, is_jit: bool) {
    // SAFETY: the shader that calls this holds its host, and has reserved these rows in its private memory.
    let (host, rows) = unsafe {
        let host = &*std::ptr::with_exposed_provenance::<Host>(host);
        (host, std::slice::from_raw_parts_mut(rows.cast::<Lanes>(), host.row_count()))
    };
    // SAFETY: a table has the environment, then a descriptor for each binding, and then the push constants.
    let (environment, descriptors, push_constants) = unsafe {
        let bindings = push_constants.cast::<&DescriptorCell>().sub(host.bindings.len());
        let descriptors = std::slice::from_raw_parts(bindings, host.bindings.len());
        let push_constants = std::slice::from_raw_parts(push_constants.cast::<Register>(), host.push_constant_rows);
        (*bindings.cast::<&Environment>().sub(1), descriptors, push_constants)
    };
    let mut textures = Textures {
        host,
        directory: &environment.directory,
        descriptors,
        backend: if is_jit { Backend::Jit } else { Backend::Interpreter },
        scratch: Scratch::default(),
    };
    let failure = match catch_unwind(AssertUnwindSafe(|| host.shade(rows, push_constants, &mut textures))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => format!("failed: {error}"),
        Err(panic) => format!("panicked: {}", gpu_core::panic_text(&*panic).unwrap_or("no message")),
    };
    rows[0] = [0; LANES];
    host.failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(failure);
}

impl Host {
    /// The covered lanes, which become those that were not discarded; then four rows for each register.
    pub(super) fn row_count(&self) -> usize {
        1 + 4 * (self.inputs.len() + self.output_count)
    }

    fn shade(&self, rows: &mut [Lanes], push_constants: &[Register], textures: &mut Textures) -> Result<()> {
        let bound = self
            .bindings
            .iter()
            .zip(textures.descriptors)
            .filter(|((_, kind), _)| *kind == ResourceKind::UniformBuffer);
        let whole_rows = |descriptor: &DescriptorCell| {
            let Descriptor { address, range, .. } = descriptor.get();
            // SAFETY: a draw's buffers are alive, and no shader of the pass writes a uniform buffer.
            let bytes = unsafe { textures.directory.buffer(address, range).bytes() };
            bytemuck::try_cast_slice(&bytes[..bytes.len() / 16 * 16]).unwrap_or_default()
        };
        let buffers: Vec<_> = bound
            .map(|(&(slot, _), descriptor)| (slot, whole_rows(descriptor)))
            .chain([(PUSH_CONSTANTS, push_constants)])
            .collect();
        for first in [0, 4] {
            let registers = |lane: usize| {
                (0..self.inputs.len())
                    .map(|r| from_fn(|i| rows[1 + 4 * r + i][first + lane]))
                    .collect::<Vec<Register>>()
            };
            let quad: [_; 4] = from_fn(registers);
            let change = |r: usize, lane: usize| {
                from_fn(|i| (f32::from_bits(quad[lane][r][i]) - f32::from_bits(quad[0][r][i])).to_bits())
            };
            let derivative = |r: usize| {
                if self.inputs[r].has_derivative() { [change(r, 1), change(r, 2)] } else { Derivative::default() }
            };
            let derivatives: Vec<_> = (0..self.inputs.len()).map(derivative).collect();
            let covered: Vec<usize> =
                (first..first + 4).filter(|&lane| std::mem::take(&mut rows[0][lane]) != 0).collect();
            let inputs: Vec<&[Register]> = covered.iter().map(|lane| &quad[lane - first][..]).collect();
            let mut fewest_outputs = self.output_count;
            let mut write = |index: usize, execution: &super::Execution| {
                let Some(&lane) = covered.get(index).filter(|_| !execution.discarded) else { return };
                (rows[0][lane], fewest_outputs) = (TRUE, fewest_outputs.min(execution.outputs.len()));
                rows[1 + 4 * self.inputs.len()..]
                    .iter_mut()
                    .zip(execution.outputs.as_flattened())
                    .for_each(|(row, &word)| row[lane] = word);
            };
            if !inputs.is_empty() {
                self.shader
                    .execute_lanes(&inputs, &derivatives, &buffers, textures, &mut write)
                    .map_err(|(_, error)| error)?;
            }
            if fewest_outputs < self.output_count {
                return Err(Error::Invalid(format!("it gave {fewest_outputs} of its {} outputs", self.output_count)));
            }
        }
        Ok(())
    }
}

/// The textures that are bound to a draw.
struct Textures<'a> {
    host: &'a Host,
    directory: &'a Directory,
    descriptors: &'a [&'a DescriptorCell],
    backend: Backend,
    scratch: Scratch,
}

#[repr(C)]
struct SampleCall {
    /// The arguments, and then the results in the first four.
    rows: [Lanes; IMAGE_ROWS],
    texture: *const Texture,
    sampler: descriptor::Sampler,
}

fn compile((op, class, sampler_class, backend): SampleKey) -> Result<Routine> {
    let b = &Builder::new();
    let call = b.emit(Op::Argument, &[]);
    let args = ImageArgs::from_slice(&from_fn::<_, IMAGE_ROWS, _>(|row| load_row(b, call, row)));
    let sampler = b.trusted(call, offset_of!(SampleCall, sampler) as u32, Memory::Constant);
    let view = View::new(b, b.pointer_field(call, offset_of!(SampleCall, texture)), class);
    let color = view.map_or([b.word(0); 4], |view| {
        let texels = Texels { view, source: Source::Memory, neighbours: None, rows_ahead: None };
        image::expand(&Sampling { texels, class: sampler_class, sampler, op, args: &args, is_hot: false })
    });
    color.into_iter().enumerate().for_each(|(row, x)| store_row(b, call, row, x));
    Routine::new(&b.function(), "texture request", &Options::new(backend))
}

/// The kind of a request, and its arguments.
fn lay_out(request: &SampleRequest) -> (ImageKind, [Lanes; IMAGE_ROWS]) {
    let (at, mut rows) = (image_rows(), [[0; LANES]; IMAGE_ROWS]);
    let mut put =
        |to: &[Value], words: &[u32]| to.iter().zip(words).for_each(|(row, &word)| rows[row.index()] = [word; LANES]);
    put(&at.coordinates, &request.coordinates.map(f32::to_bits));
    put(&at.offset, &request.offset.map(i32::cast_unsigned));
    put(&[at.reference], &[request.reference.unwrap_or(0.0).to_bits()]);
    let (kind, lod) = match request.kind {
        SampleKind::Level(lod) => (ImageKind::Sample(Lod::Explicit), lod.to_bits()),
        SampleKind::Gradients(gradients) => {
            put(at.gradients.as_flattened(), bytemuck::cast_slice(&gradients));
            (ImageKind::Sample(Lod::Gradients), 0)
        }
        SampleKind::Gather(component) => (ImageKind::Gather(component as u8 % 4), 0),
        SampleKind::Fetch { texel, level, sample } => {
            put(&at.coordinates, &texel.map(i32::cast_unsigned));
            put(&[at.sample], &[sample]);
            (ImageKind::Fetch, level)
        }
        SampleKind::Size(level) => (ImageKind::Size, level),
        SampleKind::LevelOfDetail(_) => (ImageKind::LevelOfDetail, 0),
        SampleKind::LevelCount => (ImageKind::Levels, 0),
        SampleKind::SampleCount => (ImageKind::Samples, 0),
    };
    put(&[at.lod], &[lod]);
    // This query takes its gradients from the lanes beside and below.
    if let SampleKind::LevelOfDetail(gradients) = request.kind {
        for (lane, axis) in [1, 2].into_iter().flat_map(|lane| (0..3).map(move |axis| (lane, axis))) {
            rows[at.coordinates[axis].index()][lane] =
                (request.coordinates[axis] + gradients[lane - 1][axis]).to_bits();
        }
    }
    (kind, rows)
}

impl Sampler for Textures<'_> {
    fn sample(&mut self, request: &SampleRequest) -> Result<Register> {
        let find = |what: &str, slot: u32, kind: ResourceKind| {
            let index = self
                .host
                .bindings
                .iter()
                .position(|&binding| binding == (slot, kind))
                .filter(|_| request.elements == [0; 2]);
            index
                .map(|i| self.descriptors[i].get())
                .ok_or_else(|| Error::Invalid(format!("it asks for a {what} in slot {slot} that it does not declare")))
        };
        let ((kind, rows), image) = (lay_out(request), find("texture", request.texture, ResourceKind::SampledImage)?);
        let sampler = match (
            request.sampler,
            matches!(kind, ImageKind::Sample(_) | ImageKind::Gather(_) | ImageKind::LevelOfDetail),
        ) {
            (Some(slot), _) => find("sampler", slot, ResourceKind::Sampler)?,
            (None, true) => return Err(Error::Invalid(format!("it asks for {:?} with no sampler", request.kind))),
            (None, false) => image,
        };
        let shape = VIEW_TYPES.into_iter().find(|shape| shape.0 == request.view_type);
        let (_, dim, arrayed) =
            shape.ok_or_else(|| Error::Unsupported(format!("the view type {:?}", request.view_type)))?;
        // SAFETY: the draw keeps the views of its descriptors alive.
        let texture = unsafe { self.directory.view(image.view) };
        if let Some(misfit) = image::misfit(dim, arrayed, texture) {
            let SampleRequest { view_type, texture: slot, .. } = request;
            return Err(Error::Invalid(format!("it reads slot {slot} as {view_type:?}, but that image {misfit}")));
        }
        let op = ImageOp {
            kind,
            dim,
            arrayed,
            compare: request.reference.is_some(),
            image: 0,
            sampler: None,
            is_scattered: false,
            asks_residency: false,
        };
        let key = (op, texture.class, sampler.sampler.class, self.backend);
        let routines = &self.host.routines;
        let known = routines.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        let routine = match known {
            Some(routine) => routine,
            None => {
                let made = Arc::new(compile(key)?);
                routines.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(made).clone()
            }
        };
        let mut call = SampleCall { rows, texture, sampler: sampler.sampler };
        // SAFETY: the routine was made for the classes of these descriptors, whose resources the draw keeps alive.
        unsafe { routine.call_plain((&raw mut call).cast(), &mut self.scratch, &AtomicBool::new(false)) };
        Ok(from_fn(|i| call.rows[i][0]))
    }
}
