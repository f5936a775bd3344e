//! Makes a fragment stage of a shader that is written in Rust.

use super::exchange::{load_row, store_row};
use super::host::{Host, MAX_REGISTERS, shade};
use super::{Input, Interpolation, Output, PUSH_CONSTANTS, PixelShader, Scalar};
use crate::interface::{Interface, Placement, Resource, ResourceKind, Varying};
use crate::ir::{Builder, Builtin, Lanes, Op, StageOp};
use crate::{Shader, Stage, ir};
use gpu_core::limits::{MAX_COLOR_ATTACHMENTS, MAX_DESCRIPTOR_SETS, MAX_LOCATIONS, MAX_PUSH_CONSTANT_BYTES};
use gpu_core::{Error, Result};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

pub(super) fn declare(shader: &dyn PixelShader) -> Result<Interface> {
    let own = shader.interface();
    let mut interface = Interface::default();
    let require = |holds: bool, what: String| {
        if holds { Ok(()) } else { Err(Error::Invalid(format!("the pixel shader has {what}"))) }
    };
    require(
        own.inputs().len().max(own.outputs().len()) <= MAX_REGISTERS,
        format!("more than {MAX_REGISTERS} registers"),
    )?;
    let varyings = |location: u32, components, scalar, interpolation| {
        (0..components).map(move |i| Varying {
            slot: (4 * location + i) as u8,
            scalar,
            interpolation,
            placement: Placement::Centre,
        })
    };
    for &input in own.inputs() {
        let Input::Varying { location, components, scalar, interpolation } = input else { continue };
        let is_valid = location < MAX_LOCATIONS
            && (1..=4).contains(&components)
            && (scalar == Scalar::Float || interpolation == Interpolation::Flat);
        require(
            is_valid,
            format!(
                "{input:?}; it needs a location below {MAX_LOCATIONS}, 1 to 4 components, and to be flat unless it is floats"
            ),
        )?;
        interface.inputs.extend(varyings(location, components, scalar, interpolation));
    }
    for &output in own.outputs() {
        let Output::Color { location, scalar } = output else { continue };
        require(
            (location as usize) < MAX_COLOR_ATTACHMENTS,
            format!("{output:?}; there are {MAX_COLOR_ATTACHMENTS} attachments"),
        )?;
        interface.outputs.extend(varyings(location, 4, scalar, Interpolation::Flat));
    }
    let buffers = shader
        .constant_buffers()
        .iter()
        .map(|&(slot, rows)| (slot, ResourceKind::UniformBuffer, rows.saturating_mul(16)));
    let textures = shader.textures().iter().map(|&slot| (slot, ResourceKind::SampledImage, 0));
    for (slot, kind, min_bytes) in
        buffers.chain(textures).chain(shader.samplers().iter().map(|&slot| (slot, ResourceKind::Sampler, 0)))
    {
        if (slot, kind) == (PUSH_CONSTANTS, ResourceKind::UniformBuffer) {
            require(
                min_bytes as usize <= MAX_PUSH_CONSTANT_BYTES,
                format!("more than {MAX_PUSH_CONSTANT_BYTES} bytes of push constants"),
            )?;
            interface.push_constant_bytes = min_bytes;
            continue;
        }
        require(
            ((slot >> 16) as usize) < MAX_DESCRIPTOR_SETS,
            format!("the slot {slot}, past the last of {MAX_DESCRIPTOR_SETS} sets"),
        )?;
        interface.bindings.push(Resource {
            name: None,
            set: slot >> 16,
            binding: slot & 0xffff,
            count: 1,
            kind,
            min_bytes,
            image: None,
        });
    }
    require(interface.bindings.len() <= 4096, "more than 4096 resources".into())?;
    Ok(interface)
}

impl Shader {
    /// A fragment stage that calls `shader` with the covered pixels of each quad.
    pub fn from_pixel_shader(shader: Box<dyn PixelShader + Send>) -> Result<Self> {
        let interface = declare(&*shader)?;
        let own = shader.interface().clone();
        let bindings = interface
            .bindings
            .iter()
            .map(|resource| (super::slot(resource.set, resource.binding), resource.kind))
            .collect();
        let inputs = own.inputs().to_vec();
        let output_count = own.outputs().len();
        let push_constant_rows = interface.push_constant_bytes as usize / 16;
        let host = Arc::new(Host {
            shader,
            inputs,
            output_count,
            bindings,
            push_constant_rows,
            routines: RwLock::default(),
            failure: Mutex::default(),
        });
        let b = Builder::new();
        let rows =
            b.offset(b.emit(Op::Private, &[]), b.reserve_private((host.row_count() * size_of::<Lanes>()) as u32));
        store_row(&b, rows, 0, b.stage(StageOp::Builtin(Builtin::Real), &[]));
        for (register, input) in own.inputs().iter().enumerate() {
            let words = input.components().into_iter().map(|op| b.stage(op, &[])).chain([b.word(0); 4]);
            words.take(4).enumerate().for_each(|(i, x)| store_row(&b, rows, 1 + 4 * register + i, x));
        }
        b.host(shade, Arc::as_ptr(&host).expose_provenance(), [rows, b.stage(StageOp::PushConstants, &[])]);
        let outputs = (host.inputs.len()..)
            .zip(own.outputs())
            .flat_map(|(register, output)| output.components().into_iter().zip(1 + 4 * register..));
        outputs
            .chain([(ir::Output::Alive, 0)])
            .for_each(|(output, row)| _ = b.stage(StageOp::Output(output), &[load_row(&b, rows, row)]));
        Ok(Self::assemble(Stage::Fragment, "in Rust", &b.finish(), interface, Some(host)))
    }

    /// Why a shader written in Rust has failed since the last call, if it has.
    pub fn take_failure(&self) -> Option<String> {
        self.0.host.as_ref()?.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
