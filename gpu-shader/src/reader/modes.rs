//! Reads the execution modes. Each is listed in the interface, and applied.

use super::parse::Instruction;
use super::state::Reader;
use crate::interface::{Domain, Mode, Primitive, Spacing, Stage, Winding};
use gpu_core::Result;
use gpu_core::limits::{
    MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, MAX_MESH_OUTPUTS, MAX_PATCH_VERTICES, MAX_WORKGROUP_INVOCATIONS,
};
use spirv::{BuiltIn, ExecutionMode, Op};

impl Reader<'_> {
    pub(super) fn apply_execution_modes(&mut self) -> Result<()> {
        let module = self.module;
        self.interface.invocations = (self.stage == Stage::Geometry).into();
        for inst in self.own_modes() {
            let mode = inst.blame(self.read_mode(inst))?;
            inst.blame(self.apply_mode(&mode))?;
            self.interface.modes.push(mode);
        }
        module.entry_point.blame(self.check_primitives())?;
        if !self.stage.has_workgroups() {
            return Ok(());
        }
        for &inst in &module.declarations {
            if let (Op::ConstantComposite | Op::SpecConstantComposite, &[_, id, x, y, z]) = (inst.op, inst.operands)
                && module.decorations.of(id).builtin == Some(BuiltIn::WorkgroupSize)
            {
                self.interface.workgroup_size = inst.blame(self.constant_size([x, y, z]))?;
            }
        }
        module.entry_point.blame(check_workgroup_size(self.interface.workgroup_size))?;
        module.entry_point.blame(self.check_derivative_groups())
    }

    pub(super) fn read_mode(&self, inst: Instruction) -> Result<Mode> {
        let number = inst.word(1)?;
        let Some(mode) = ExecutionMode::from_u32(number) else { unsupported!("the execution mode {number}") };
        let takes_ids = inst.op == Op::ExecutionModeId || mode == ExecutionMode::LocalSizeId;
        // This one names a float type, which its width stands for.
        let operand = |(index, &word): (usize, &u32)| match (mode, index) {
            (ExecutionMode::FPFastMathDefault, 0) => Ok(self.numeric(self.type_named(word)?)?.bits),
            _ if takes_ids => self.constant(word),
            _ => Ok(word),
        };
        let operands = inst.rest(2).iter().enumerate().map(operand);
        Ok(Mode { mode, operands: operands.collect::<Result<_>>()? })
    }

    fn apply_mode(&mut self, &Mode { mode, ref operands }: &Mode) -> Result<()> {
        use ExecutionMode::*;
        match mode {
            LocalSize | LocalSizeId => {
                self.require_workgroups("a workgroup size")?;
                let Some(&size) = operands.first_chunk() else { invalid!("a workgroup size has three numbers") };
                self.interface.workgroup_size = size;
            }
            EarlyFragmentTests => self.interface.early_fragment_tests = true,
            PostDepthCoverage => self.interface.post_depth_coverage = true,
            // These were applied ahead of the constants.
            DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ => {}
            FPFastMathDefault => {}
            // The fragment routine looks these up in the interface.
            OriginUpperLeft | OriginLowerLeft | PixelCenterInteger | DepthGreater | DepthLess | DepthUnchanged => {}
            // Writing the output is what counts.
            DepthReplacing | StencilRefReplacingEXT => {}
            // The strongest of these always holds.
            PixelInterlockOrderedEXT
            | SampleInterlockOrderedEXT
            | ShadingRateInterlockOrderedEXT
            | PixelInterlockUnorderedEXT
            | SampleInterlockUnorderedEXT
            | ShadingRateInterlockUnorderedEXT => {
                self.require_stage(Stage::Fragment, "an interlock")?;
                self.interface.has_interlock = true;
            }
            // Lanes always meet again at the end of the construct in which they parted.
            SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR => {}
            // A quad always has its four lanes, and each computes its values whatever the other quad does.
            QuadDerivativesKHR | RequireFullQuadsKHR => {}
            DerivativeGroupQuadsKHR | DerivativeGroupLinearKHR => self.require_workgroups("a derivative group")?,
            _ => self.apply_primitive_mode(mode, operands)?,
        }
        Ok(())
    }

    /// The modes of the stages that take or make primitives.
    fn apply_primitive_mode(&mut self, mode: ExecutionMode, operands: &[u32]) -> Result<()> {
        use ExecutionMode::*;
        use Stage::{Geometry, Mesh, TessellationControl, TessellationEvaluation};
        let count = |limit: u32| match *operands {
            [count] if count <= limit => Ok(count),
            [count] => invalid!("{mode:?} {count} passes the limit of {limit}"),
            _ => invalid!("{mode:?} takes one number"),
        };
        let (interface, tessellates) =
            (&mut self.interface, matches!(self.stage, TessellationControl | TessellationEvaluation));
        let tessellation = &mut interface.tessellation;
        match (mode, self.stage) {
            (Triangles, _) if tessellates => tessellation.domain = Some(Domain::Triangles),
            (Quads, _) if tessellates => tessellation.domain = Some(Domain::Quads),
            (Isolines, _) if tessellates => tessellation.domain = Some(Domain::Isolines),
            (SpacingEqual, _) if tessellates => tessellation.spacing = Some(Spacing::Equal),
            (SpacingFractionalEven, _) if tessellates => tessellation.spacing = Some(Spacing::FractionalEven),
            (SpacingFractionalOdd, _) if tessellates => tessellation.spacing = Some(Spacing::FractionalOdd),
            (VertexOrderCw, _) if tessellates => tessellation.winding = Some(Winding::Clockwise),
            (VertexOrderCcw, _) if tessellates => tessellation.winding = Some(Winding::CounterClockwise),
            (PointMode, _) if tessellates => tessellation.point_mode = true,
            (OutputVertices, _) if tessellates => interface.output_vertices = count(MAX_PATCH_VERTICES)?,
            (InputPoints, Geometry) => interface.input_primitive = Some(Primitive::Points),
            (InputLines, Geometry) => interface.input_primitive = Some(Primitive::Lines),
            (InputLinesAdjacency, Geometry) => interface.input_primitive = Some(Primitive::LinesAdjacency),
            (Triangles, Geometry) => interface.input_primitive = Some(Primitive::Triangles),
            (InputTrianglesAdjacency, Geometry) => interface.input_primitive = Some(Primitive::TrianglesAdjacency),
            (Invocations, Geometry) => interface.invocations = count(MAX_GEOMETRY_INVOCATIONS)?.max(1),
            (OutputVertices, Geometry) => interface.output_vertices = count(MAX_GEOMETRY_VERTICES)?,
            (OutputPoints, Geometry | Mesh) => interface.output_primitive = Some(Primitive::Points),
            (OutputLineStrip, Geometry) | (OutputLinesEXT, Mesh) => interface.output_primitive = Some(Primitive::Lines),
            (OutputTriangleStrip, Geometry) | (OutputTrianglesEXT, Mesh) => {
                interface.output_primitive = Some(Primitive::Triangles);
            }
            (OutputVertices, Mesh) => interface.output_vertices = count(MAX_MESH_OUTPUTS)?,
            (OutputPrimitivesEXT, Mesh) => interface.output_primitives = count(MAX_MESH_OUTPUTS)?,
            // It takes effect when the outputs are declared.
            (Xfb, _) => {}
            (_, stage) => unsupported!("the execution mode {mode:?} in a {stage} shader"),
        }
        Ok(())
    }

    fn check_primitives(&self) -> Result<()> {
        let interface = &self.interface;
        let stage = self.stage;
        ensure!(stage != Stage::Geometry || interface.input_primitive.is_some(), "it declares no input primitive");
        let makes_primitives = matches!(stage, Stage::Geometry | Stage::Mesh);
        ensure!(!makes_primitives || interface.output_primitive.is_some(), "it declares no output primitive");
        Ok(())
    }

    pub(super) fn require_workgroups(&self, what: impl std::fmt::Display) -> Result<()> {
        if self.stage.has_workgroups() { Ok(()) } else { self.require_stage(Stage::Compute, what) }
    }

    fn check_derivative_groups(&self) -> Result<()> {
        let size @ [x, y, z] = self.interface.workgroup_size;
        let in_quads = self.interface.declares(ExecutionMode::DerivativeGroupQuadsKHR);
        ensure!(!in_quads || (x | y) % 2 == 0, "a workgroup of {size:?} cannot be cut into quads");
        let in_lines = self.interface.declares(ExecutionMode::DerivativeGroupLinearKHR);
        ensure!(!in_lines || x * y * z % 4 == 0, "a workgroup of {size:?} cannot be cut into lines of four");
        Ok(())
    }

    /// Refuses `what` unless each four lanes form a quad.
    pub(super) fn require_quads(&self, what: &str) -> Result<()> {
        let groups = [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        if groups.into_iter().any(|mode| self.interface.declares(mode)) {
            Ok(())
        } else {
            self.require_stage(Stage::Fragment, what)
        }
    }

    fn constant_size(&self, [x, y, z]: [u32; 3]) -> Result<[u32; 3]> {
        Ok([self.constant(x)?, self.constant(y)?, self.constant(z)?])
    }
}

fn check_workgroup_size(size: [u32; 3]) -> Result<()> {
    let invocations = size.into_iter().fold(1, u32::saturating_mul);
    ensure!(invocations > 0, "the workgroup size {size:?} is empty or missing");
    ensure!(
        invocations <= MAX_WORKGROUP_INVOCATIONS,
        "the workgroup size {size:?} passes the limit of {MAX_WORKGROUP_INVOCATIONS} invocations"
    );
    Ok(())
}
